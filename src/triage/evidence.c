#include "triage/evidence.h"

#include "base/digest.h"
#include "base/units.h"
#include "triage/debug_form.h"
#include "triage/divergence.h"
#include "triage/signature.h"

enum { QUICK_PATIENCE = 4000, THOROUGH_PATIENCE = 400000, ONE_AT_A_TIME_DEARER = 200 };
enum { MODEL_TRIES = 3 }; /* each starts every implementation anew */

static const double repeat_seconds = 1.5, least_hang_limit = 0.25;

void leads_push(struct leads *leads, struct lead *lead) {
    struct lead **end = &leads->first;
    while (*end)
        end = &(*end)->next;
    *end = lead;
    lead->next = NULL;
    leads->count++;
}

struct lead *leads_pop(struct leads *leads) {
    struct lead *lead = leads->first;
    if (lead) {
        leads->first = lead->next;
        leads->count--;
    }
    return lead;
}

static struct faults signed_faults(struct triage *triage, struct arena *arena, struct death death) {
    enum kind kind = triage->build->target->kind;
    death.has_tracebacks = kind == KIND_GO || kind == KIND_PYTHON || kind == KIND_COMMAND;
    struct faults faults = triage->build->target->implementations.count
                               ? divergences_read(arena, &triage->symbols, death)
                               : (struct faults){0};
    if (!faults.count)
        faults = diagnose(arena, &triage->symbols, death);
    for (size_t i = 0; i < faults.count; i++)
        signature_assign(arena, triage->symbols.root, triage->build->target, &faults.items[i]);
    return faults;
}

struct faults faults_seen(struct triage *triage, struct arena *arena,
                          const struct observation *seen) {
    return signed_faults(
        triage, arena, (struct death){seen->cause, seen->wait_status, seen->log, seen->executions});
}

struct faults faults_of_incident(struct triage *triage, struct arena *arena,
                                 const struct incident *incident) {
    return signed_faults(triage, arena,
                         (struct death){incident->cause, incident->wait_status, incident->log,
                                        incident->executions});
}

static void learn(struct triage *triage, const struct fault *fault) {
    triage->advice.leak_known |=
        strcmp(fault->class, "leak") == 0 || strcmp(fault->kind, "memory-growth") == 0;
    triage->has_oom_finding |= strcmp(fault->class, "oom") == 0;
    triage->has_memory_finding |= strcmp(fault->class, "memory") == 0;
}

bool is_confirmed(struct triage *triage, const struct fault *fault) {
    if (!json_text_is(json_object_get(triage->ledger->met, fault->id), "status", "new"))
        return false;
    ledger_meet_again(triage->ledger, fault->id, triage->build->target);
    learn(triage, fault);
    return true;
}

void evidence_record(struct triage *triage, const struct evidence *evidence,
                     const struct lead *lead, const char *status) {
    struct ledger *ledger = triage->ledger;
    struct arena arena = {0};
    struct buffer input = {0}, log = {0};
    struct error error;
    sequence_encode(&evidence->sequence, &input);
    struct bytes original =
        lead && triage->build->target->kind == KIND_MODEL && sequence_is_single(&evidence->sequence)
            ? (lead->incident.history.count == 1 ? *lead->incident.history.items
                                                 : lead->incident.input)
            : buffer_view(&input);
    symbolise_log(&triage->symbols, evidence->log, &log);
    ledger_record(
        ledger, &(struct sighting){triage->build, evidence->variant, &evidence->fault,
                                   buffer_view(&input), original, buffer_view(&log), status,
                                   evidence->reproduced, evidence->tries, lead ? lead->seconds : 0,
                                   debug_form(&arena, triage->build, &evidence->sequence)});
    if (evidence->reproduced) {
        learn(triage, &evidence->fault);
        ledger_note(ledger,
                    store_add_probe(ledger->store, triage->build->target->name,
                                    digest_sha1(buffer_view(&input)).hex, evidence->fault.id,
                                    &error),
                    &error);
    }
    buffer_release(&input);
    buffer_release(&log);
    arena_release(&arena);
}

void triage_without_input(struct triage *triage, const char *kind, const char *detail,
                          const char *log) {
    bool property = strcmp(kind, PROPERTY_KIND) == 0;
    struct arena arena = {0};
    struct evidence evidence = {{property ? "check" : "slow", kind, property ? "property" : kind,
                                 .detail = detail, .keying = KEYING_TARGET},
                                .sequence = sequence_of(&arena, bytes_of("")),
                                .reproduced = 1,
                                .tries = 1};
    signature_assign(&arena, triage->symbols.root, triage->build->target, &evidence.fault);
    if (log) {
        evidence.log = bytes_of(log);
        evidence_record(triage, &evidence, NULL, "new");
    } else {
        ledger_mark_fixed(triage->ledger, evidence.fault.id);
    }
    arena_release(&arena);
}

/* Where the observation shows the evidence's fault, it takes that observation's details. */
static bool shows(struct triage *triage, struct arena *arena, const struct observation *seen,
                  struct evidence *evidence) {
    struct faults faults =
        seen->sight == SIGHT_FAULT ? faults_seen(triage, arena, seen) : (struct faults){0};
    for (size_t i = 0; i < faults.count; i++) {
        if (strcmp(faults.items[i].id, evidence->fault.id) == 0) {
            evidence->fault = faults.items[i];
            evidence->log = (struct bytes){arena_copy(arena, seen->log), seen->log.size};
            return true;
        }
    }
    return false;
}

void evidence_repeat(struct triage *triage, struct evidence *evidence, double deadline) {
    struct arena arena = {0};
    struct evidence copy = *evidence;
    deadline = earlier(deadline, now() + repeat_seconds);
    while (evidence->tries <
               (triage->build->target->kind == KIND_MODEL ? MODEL_TRIES : CONFIRM_TRIES) &&
           strcmp(evidence->fault.class, "hang") != 0) {
        struct observation seen =
            probe_run(&triage->probe,
                      (struct trial){.variant = evidence->variant, .sequence = &evidence->sequence},
                      deadline);
        if (seen.sight == SIGHT_LATE || seen.sight == SIGHT_BROKEN)
            break;
        evidence->tries++;
        evidence->reproduced += shows(triage, &arena, &seen, &copy);
    }
    arena_release(&arena);
}

struct shrinking {
    struct triage *triage;
    const struct evidence *evidence;
};

/* Another signature on the way is a lead of its own. */
static bool matches(void *context, const struct observation *seen, const struct sequence *ran) {
    const struct shrinking *shrinking = context;
    struct triage *triage = shrinking->triage;
    struct arena arena = {0};
    struct buffer input = {0};
    struct faults faults = faults_seen(triage, &arena, seen);
    bool same = false, stray = false;
    for (const struct fault *fault = faults.items; fault < LIST_END(&faults); fault++) {
        if (strcmp(fault->id, shrinking->evidence->fault.id) == 0) {
            same = true;
        } else if (!is_confirmed(triage, fault) && !strings_contain(triage->strays, fault->id)) {
            strings_add(&triage->arena, &triage->strays,
                        arena_copy(&triage->arena, bytes_of(fault->id)));
            stray = true;
        }
    }
    if (stray) {
        sequence_encode(
            &(struct sequence){
                &ran->items[seen->passed < ran->count ? seen->passed : ran->count - 1], 1, 1, 0},
            &input);
        triage_accept(triage, &(struct incident){shrinking->evidence->variant, seen->cause,
                                                 seen->wait_status, buffer_view(&input), seen->log,
                                                 *ran, seen->executions, true});
    }
    buffer_release(&input);
    arena_release(&arena);
    return same;
}

static bool adopt_if_it_holds(struct triage *triage, struct arena *arena, struct evidence *evidence,
                              struct sequence sequence, double deadline) {
    struct observation seen =
        probe_run(&triage->probe,
                  (struct trial){.variant = evidence->variant, .sequence = &sequence}, deadline);
    if (!shows(triage, arena, &seen, evidence))
        return false;
    evidence->sequence = sequence;
    evidence->reproduced = evidence->tries = 1;
    return true;
}

/* run-model has shrunk the trace already. A stall is too dear to show once more. */
void evidence_take_smallest(struct triage *triage, struct arena *arena, struct evidence *evidence,
                            double deadline) {
    for (int i = 0;
         i < MODEL_TRIES && evidence->fault.smallest && sequence_is_single(&evidence->sequence) &&
         !bytes_equal(bytes_of(evidence->fault.smallest), *evidence->sequence.items);
         i++) {
        struct sequence smallest = sequence_of(arena, bytes_of(evidence->fault.smallest));
        if (strcmp(evidence->fault.class, "hang") == 0)
            evidence->sequence = smallest;
        else if (!adopt_if_it_holds(triage, arena, evidence, smallest, deadline))
            return;
    }
}

/* False if the smaller input failed on its own. */
static bool shrink_input(struct triage *triage, struct arena *arena, struct evidence *evidence,
                         struct goal goal, double deadline) {
    struct buffer input = {0};
    buffer_set(&input, evidence->sequence.items[0]);
    goal.patience /= goal.one_at_a_time ? ONE_AT_A_TIME_DEARER : 1;
    if (triage->build->target->kind == KIND_GO)
        minimize_go_input(goal, &input);
    else
        minimize_input(&goal, &input);
    struct bytes result = {arena_copy(arena, buffer_view(&input)), input.size};
    buffer_release(&input);
    return result.size == evidence->sequence.items[0].size ||
           adopt_if_it_holds(triage, arena, evidence, sequence_of(arena, result), deadline);
}

void evidence_shrink(struct triage *triage, struct arena *arena, struct evidence *evidence,
                     bool inputs_too, bool thorough, double deadline) {
    const char *class = evidence->fault.class;
    double timeout = triage->build->target->timeout;
    bool hang = strcmp(class, "hang") == 0,
         dear = strcmp(class, "oom") == 0 || strcmp(class, "slow") == 0;
    /* The end of the time is for running the result on its own, with the real limit. */
    double reserve = hang ? timeout + 1 : (deadline - now()) / 5;
    struct goal goal = {.probe = &triage->probe,
                        .variant = evidence->variant,
                        .deadline = deadline - reserve,
                        .hang_limit = dear ? timeout
                                           : earlier(timeout, hang ? least_hang_limit
                                                                   : later(1, 2 * triage->slowest)),
                        .one_at_a_time = strcmp(class, "leak") == 0 || strcmp(class, "oom") == 0,
                        .patience = thorough ? THOROUGH_PATIENCE : QUICK_PATIENCE,
                        .matches = matches,
                        .context = &(struct shrinking){triage, evidence}};
    if (!sequence_is_single(&evidence->sequence)) {
        struct sequence shorter = evidence->sequence;
        minimize_sequence(&goal, arena, &shorter);
        if (shorter.count < evidence->sequence.count)
            adopt_if_it_holds(triage, arena, evidence, shorter, deadline);
    }
    if (triage->build->target->kind == KIND_MODEL)
        evidence_take_smallest(triage, arena, evidence, deadline);
    else if (inputs_too && sequence_is_single(&evidence->sequence) &&
             !shrink_input(triage, arena, evidence, goal, deadline) && !goal.one_at_a_time) {
        goal.one_at_a_time = true;
        shrink_input(triage, arena, evidence, goal, deadline);
    }
}

struct outcome triage_minimize(struct triage *triage, const json_t *finding, bool thorough,
                               double deadline) {
    struct arena arena = {0};
    struct buffer input = {0}, result = {0};
    struct error error;
    struct outcome outcome = {.sight = SIGHT_BROKEN};
    struct evidence evidence = {.fault.id = arena_copy(&arena, bytes_of(json_text(finding, "id")))};
    for (size_t i = 0; i < triage->build->variant_count; i++)
        evidence.variant =
            json_text_is(finding, "build", triage->build->variants[i].name) ? i : evidence.variant;
    bool read = ledger_read_input(triage->ledger, finding, &input, &error), holds = false;
    ledger_note(triage->ledger, read, &error);
    for (int try = 0; read && !holds && try < CONFIRM_TRIES; try++)
        holds = adopt_if_it_holds(triage, &arena, &evidence,
                                  sequence_decode(&arena, buffer_view(&input)), deadline);
    if (holds) {
        evidence_shrink(triage, &arena, &evidence, true, thorough, deadline);
        sequence_encode(&evidence.sequence, &result);
    }
    if (holds && result.size < input.size) {
        evidence_repeat(triage, &evidence, deadline + 0.2);
        evidence_record(triage, &evidence, NULL, "new");
    }
    if (read && !triage->probe.obstacle.reason)
        outcome.sight = holds ? SIGHT_FAULT : now() >= deadline ? SIGHT_LATE : SIGHT_CLEAN;
    buffer_release(&input);
    buffer_release(&result);
    arena_release(&arena);
    return outcome;
}
