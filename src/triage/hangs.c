/* Workers give up on an input long before the target's timeout, so that a hang costs little of the
 * box. One solo replay with the real timeout then says whether it was one. */
#include "base/units.h"
#include "triage/evidence.h"

enum { SUSPECTS_PER_KEY = 3, MAX_SUSPECTS = 64 };

static const double least_limit = 0.025, least_patience = 0.4;

double triage_patience(const struct triage *triage) {
    return earlier(later(least_patience, 2 * triage->slowest), triage->build->target->timeout);
}

static bool is_explained(struct triage *triage, const struct lead *lead) {
    return !lead->recheck && lead->key && strings_contain(triage->hang_keys, lead->key);
}

void suspect_hang(struct triage *triage, struct lead *lead) {
    size_t alike = 0;
    if (!lead->incident.unseen) {
        lead->key = faults_of_incident(triage, &lead->arena, &lead->incident).items->id;
        for (const struct lead *other = triage->suspects.first; other; other = other->next)
            alike += other->key && strcmp(other->key, lead->key) == 0;
        /* While one suspect is being looked at, more of them only cost time. */
        if (triage->suspects.count || triage->hang_keys.count)
            triage->advice.hang_limit =
                later(later(least_limit, 1.5 * triage->slowest), triage->advice.hang_limit / 4);
    }
    if (is_explained(triage, lead) || alike >= SUSPECTS_PER_KEY)
        lead_free(lead, true);
    else if (triage->suspects.count >= MAX_SUSPECTS && lead->path)
        lead_free(lead, false);
    else
        leads_push(&triage->suspects, lead);
}

static void note_hang(struct triage *triage, struct lead *lead, const struct observation *seen) {
    struct faults faults = faults_seen(triage, &lead->arena, seen);
    const struct fault *fault = &faults.items[faults.count - 1]; /* a trace may meet others first */
    for (size_t i = 0; i < faults.count; i++) {
        struct evidence evidence = {
            faults.items[i], triage->solo.trial.variant, triage->suspect_input, seen->log, 1, 1};
        if (is_confirmed(triage, &evidence.fault))
            continue;
        if (&faults.items[i] == fault)
            evidence_take_smallest(triage, &lead->arena, &evidence, 0);
        evidence_record(triage, &evidence, lead, "new");
    }
    const char *keys[] = {fault->id, lead->key};
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (keys[i] && !strings_contain(triage->hang_keys, keys[i]))
            strings_add(&triage->arena, &triage->hang_keys,
                        arena_copy(&triage->arena, bytes_of(keys[i])));
}

static void note_slow(struct triage *triage, const struct lead *lead, double seconds) {
    double timeout = triage->build->target->timeout;
    triage->slow_inputs += !lead->incident.unseen;
    triage->slowest = later(triage->slowest, seconds);
    triage->advice.hang_limit =
        earlier(timeout, later(triage->advice.hang_limit,
                               triage->hang_keys.count ? 1.5 * seconds : later(1, 1.5 * seconds)));
    if (lead->recheck)
        settle_fixed(triage, lead);
}

static void start_solo(struct triage *triage, size_t variant) {
    struct lead *lead = triage->suspects.first;
    triage->suspect_input = sequence_decode(&lead->arena, lead->incident.input);
    probe_start(&triage->solo,
                (struct trial){.variant = variant, .sequence = &triage->suspect_input});
    triage->solo_running = true;
}

/* A suspect that was cut short is harmless only where slower inputs have ended by themselves. */
static void give_up(struct triage *triage, struct lead *lead, double ran) {
    bool harmless = lead->optional || is_explained(triage, lead) ||
                    (!lead->recheck && triage->slow_inputs && triage->slowest > least_patience &&
                     ran < triage_patience(triage));
    const char *input = lead->recheck ? ledger_path(triage->ledger, lead->recheck, "input")
                        : lead->path  ? arena_printf(&triage->arena, "%s.input", lead->path)
                                      : "a seed";
    triage->unchecked_known |= lead->optional;
    if (!harmless && !triage->obstacle.reason)
        triage->obstacle = (struct obstacle){
            "the box ended before a possible hang was confirmed",
            arena_printf(&triage->arena,
                         "give it more time than its `timeout` of %s, or lower that; the next run "
                         "starts with %s",
                         label_duration(triage->build->target->timeout).text, input),
            NULL};
    lead_free(lead, is_explained(triage, lead));
}

bool triage_poll(struct triage *triage, double deadline) {
    struct observation seen;
    for (struct lead *lead; (lead = triage->suspects.first);) {
        if (!triage->solo_running && is_explained(triage, lead)) {
            lead_free(leads_pop(&triage->suspects), true);
            continue;
        }
        if (!triage->solo_running)
            start_solo(triage, 0);
        if (!probe_poll(&triage->solo, deadline, &seen))
            return true;
        triage->solo_running = false;
        /* The optimiser can make a loop endless that ends under the sanitizers. */
        if (seen.sight == SIGHT_CLEAN && triage->solo.trial.variant != lead->incident.variant &&
            seen.seconds < least_patience) {
            start_solo(triage, lead->incident.variant);
            continue;
        }
        leads_pop(&triage->suspects);
        if (seen.sight == SIGHT_LATE || seen.sight == SIGHT_BROKEN) {
            give_up(triage, lead, seen.seconds);
        } else if (seen.sight == SIGHT_FAULT && seen.cause != CAUSE_HANG) {
            lead->incident = (struct incident){.input = lead->incident.input, .unseen = true};
            leads_push(&triage->waiting, lead);
        } else {
            if (seen.sight == SIGHT_FAULT)
                note_hang(triage, lead, &seen);
            else
                note_slow(triage, lead, seen.seconds);
            lead_free(lead, !triage->ledger->failed);
        }
    }
    return false;
}

void suspects_finish(struct triage *triage) {
    double ran = triage->solo_running && triage->solo.asked ? now() - triage->solo.started : 0;
    for (struct lead *lead; (lead = leads_pop(&triage->suspects)); ran = 0)
        give_up(triage, lead, ran);
    triage->solo_running = false;
}
