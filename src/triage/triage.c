#include "triage/evidence.h"

#include "base/text.h"
#include "base/units.h"

enum { MAX_WAITING = 16, MAX_DOUBTS = 16 };

static const double first_hang_limit = 1;

void triage_open(struct triage *triage, struct ledger *ledger, struct inbox *inbox,
                 const struct build *build, struct pastime pastime) {
    const struct target *target = build->target;
    *triage = (struct triage){.ledger = ledger, .inbox = inbox, .build = build};
    triage->advice.hang_limit = earlier(target->timeout, later(first_hang_limit, 2 * target->slow));
    symbols_open(&triage->symbols, ledger->project->root);
    probe_open(&triage->probe, build, pastime);
    probe_open(&triage->solo, build, (struct pastime){0});
}

static void enqueue(struct triage *triage, struct lead *lead) {
    if (lead->incident.cause == CAUSE_HANG)
        suspect_hang(triage, lead);
    else
        leads_push(&triage->waiting, lead);
}

bool triage_accept(void *context, const struct incident *incident) {
    struct triage *triage = context;
    struct error error;
    if (triage->waiting.count >= MAX_WAITING && !incident->unseen && !triage->closing)
        return false;
    struct lead *lead = lead_new(incident);
    lead->seconds = triage->started ? now() - triage->started : 0;
    if (triage->inbox)
        ledger_note(triage->ledger, inbox_put(triage->inbox, triage->build, lead, &error), &error);
    enqueue(triage, lead);
    return true;
}

static void recheck_one(struct triage *triage, const json_t *finding, bool of_given_inputs) {
    const struct known_entry *entry = known_find(&triage->ledger->known, json_text(finding, "id"));
    struct buffer input = {0};
    struct error ignored;
    if (ledger_read_input(triage->ledger, finding, &input, &ignored)) {
        bool hang = json_text_is(finding, "class", "hang") ||
                    text_starts(json_text(finding, "signature"), "timeout ");
        struct lead *lead = lead_new(
            &(struct incident){.input = buffer_view(&input),
                               .unseen = true,
                               .cause = hang && !of_given_inputs ? CAUSE_HANG : CAUSE_DEATH});
        for (size_t i = 0; i < triage->build->variant_count; i++)
            if (json_text_is(finding, "build", triage->build->variants[i].name))
                lead->incident.variant = i;
        lead->recheck = arena_copy(&lead->arena, bytes_of(json_text(finding, "id")));
        lead->optional =
            (entry && !known_is_expired(entry)) || json_text_is(finding, "status", "flaky");
        if (hang && lead->optional)
            strings_add(&triage->arena, &triage->hang_keys,
                        arena_copy(&triage->arena, bytes_of(lead->recheck)));
        enqueue(triage, lead);
    }
    buffer_release(&input);
}

void triage_recheck(struct triage *triage, const json_t *only) {
    struct error error;
    json_t *findings, *finding;
    ledger_note(triage->ledger, ledger_all(triage->ledger, &findings, &error), &error);
    JSON_EACH(finding, findings)
        if (json_text_is(finding, "target", triage->build->target->name) &&
            !json_text_is(finding, "status", "fixed") && finding_has_input(finding) &&
            (!only || (json_object_get(only, json_text(finding, "input_sha1")) &&
                       !json_object_get(triage->ledger->met, json_text(finding, "id")))))
            recheck_one(triage, finding, only != NULL);
    json_decref(findings);
    for (struct lead *lead = only ? NULL : inbox_take_leftovers(triage->inbox, triage->build),
                     *next;
         lead; lead = next) {
        next = lead->next;
        enqueue(triage, lead);
    }
}

/* Records a lead by the log of the worker that it ended. */
static void record_as_seen(struct triage *triage, struct lead *lead, const char *status) {
    const struct incident *incident = &lead->incident;
    struct faults faults = faults_of_incident(triage, &lead->arena, incident);
    bool builds_up = incident->cause == CAUSE_LEAK || incident->cause == CAUSE_MEMORY;
    struct sequence sequence = builds_up && incident->history.count
                                   ? incident->history
                                   : sequence_decode(&lead->arena, incident->input);
    for (const struct fault *fault = faults.items; fault < LIST_END(&faults); fault++)
        if (!ledger_meet_again(triage->ledger, fault->id, triage->build->target))
            evidence_record(triage,
                            &(struct evidence){*fault, incident->variant, sequence, incident->log,
                                               0, strcmp(status, "flaky") == 0 ? CONFIRM_TRIES : 0},
                            lead, status);
}

/* Without sanitizers, a defect that damages memory can end the process anywhere, much later. */
static bool is_echo(struct triage *triage, struct lead *lead) {
    const struct incident *incident = &lead->incident;
    const char *place = faults_of_incident(triage, &lead->arena, incident).items->place, *id;
    json_t *finding;
    if (incident->cause == CAUSE_MEMORY)
        return triage->advice.leak_known || triage->has_oom_finding;
    if (triage->build->variants[incident->variant].roles & ROLE_VERIFY)
        return false;
    json_object_foreach(triage->ledger->met, id, finding)
        if (text_ends(json_text(finding, "signature"), place))
            return true;
    return triage->has_memory_finding;
}

static void leave_unfinished(struct triage *triage, struct lead *lead) {
    bool seen = !lead->incident.unseen && lead->incident.cause != CAUSE_SLOW,
         echo = seen && is_echo(triage, lead);
    if (seen && !echo)
        record_as_seen(triage, lead, "unconfirmed");
    else if (!seen && !lead->optional && !triage->obstacle.reason)
        triage->obstacle =
            triage->probe.obstacle.reason
                ? triage->probe.obstacle
                : (struct obstacle){
                      lead->recheck
                          ? arena_printf(
                                &triage->arena,
                                "the box ended before the open finding %s was checked again",
                                lead->recheck)
                          : "the box ended before a doubtful input was checked",
                      "give it more time; the next run starts with that input", NULL};
    triage->echoes += echo;
    triage->unchecked_known |= lead->optional;
    lead_free(lead, seen && !echo && !triage->ledger->failed);
}

static struct outcome resolve(struct triage *triage, struct lead *lead, double deadline) {
    struct outcome outcome = investigate(triage, lead, deadline);
    bool vanished = outcome.sight == SIGHT_CLEAN && !lead->incident.unseen;
    if (outcome.sight == SIGHT_LATE || outcome.sight == SIGHT_BROKEN) {
        leave_unfinished(triage, lead);
    } else if (vanished && lead->incident.cause != CAUSE_SLOW) {
        leads_push(&triage->doubts, lead);
    } else {
        triage->slow_inputs += vanished;
        lead_free(lead, !triage->ledger->failed);
    }
    return outcome;
}

static void settle_doubt(struct triage *triage, struct lead *lead) {
    if (is_echo(triage, lead))
        triage->echoes++;
    else
        record_as_seen(triage, lead, "flaky");
    lead_free(lead, !triage->ledger->failed);
}

bool triage_step(struct triage *triage, double deadline) {
    struct lead *lead = leads_pop(&triage->waiting);
    if (lead)
        resolve(triage, lead, deadline);
    if (triage->doubts.count > MAX_DOUBTS)
        settle_doubt(triage, leads_pop(&triage->doubts));
    return lead != NULL;
}

struct outcome triage_examine(struct triage *triage, const struct incident *incident,
                              double deadline) {
    return resolve(triage, lead_new(incident), deadline);
}

bool triage_minimize_step(struct triage *triage, double deadline) {
    if (triage->minimized == triage->large.count)
        return false;
    json_t *finding =
        json_incref(json_object_get(triage->ledger->met, triage->large.items[triage->minimized++]));
    triage_minimize(triage, finding, false, deadline);
    json_decref(finding);
    return true;
}

static struct obstacle lasting(struct arena *arena, struct obstacle obstacle) {
    const char **texts[] = {&obstacle.reason, &obstacle.fix, &obstacle.output};
    for (size_t i = 0; i < LENGTH(texts); i++)
        *texts[i] = *texts[i] ? arena_copy(arena, bytes_of(*texts[i])) : NULL;
    return obstacle;
}

void triage_finish(struct triage *triage) {
    for (struct lead *lead; (lead = leads_pop(&triage->waiting));)
        leave_unfinished(triage, lead);
    for (struct lead *lead; (lead = leads_pop(&triage->doubts));)
        settle_doubt(triage, lead);
    suspects_finish(triage);
    if (triage->probe.obstacle.reason || triage->solo.obstacle.reason)
        triage->obstacle =
            triage->probe.obstacle.reason ? triage->probe.obstacle : triage->solo.obstacle;
    triage->obstacle = lasting(&triage->arena, triage->obstacle);
    probe_close(&triage->probe);
    probe_close(&triage->solo);
}

void triage_close(struct triage *triage) {
    if (!triage->ledger)
        return;
    triage_finish(triage);
    symbols_close(&triage->symbols);
    arena_release(&triage->arena);
    *triage = (struct triage){0};
}
