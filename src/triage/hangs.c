#include "triage/hangs.h"

#include "base/text.h"
#include "base/units.h"
#include "triage/evidence.h"
#include "triage/pending.h"

enum { SUSPECTS_PER_KEY = 3, MAX_SUSPECTS = 64 };

static const double least_limit = 0.025, least_patience = 0.4, least_base_limit = 0.1;

/* A replay that has run for this long is probably a hang, and not a slow input. */
static const double likely_hang_seconds = 3;

/* No busy machine keeps a process from its core for this long. */
static const double surely_stalled_seconds = 5;

double triage_patience(const struct triage *triage) {
    return fmin(fmax(least_patience, 2 * triage->slowest), triage->build->target->timeout);
}

void note_slow_input(struct triage *triage, double seconds) {
    triage->slowest = fmax(triage->slowest, seconds);
    triage->advice.hang_limit =
        fmin(triage->build->target->timeout,
             fmax(triage->advice.hang_limit,
                  triage->hang_keys.count ? 1.5 * seconds : fmax(1, 2 * seconds)));
}

/* A loop that an entry of known.yaml does not cover is not the same as the one that it does. */
static const char *key_of(const struct triage *triage, struct arena *arena,
                          const struct fault *fault) {
    const struct known_entry *entry;
    struct occurrence crash = {fault->id, fault->former_id, .lines = fault->lines};
    return arena_printf(arena, "%s %s %d", fault->id, or_empty(fault->caller),
                        known_cover(&triage->store->known, crash, &entry) == COVER_OTHER_LINE);
}

static void add_hang_key(struct triage *triage, const char *key) {
    if (key && !strings_contain(triage->hang_keys, key))
        strings_add(&triage->arena, &triage->hang_keys, arena_text(&triage->arena, key));
}

/* Its samples are those of a hang that has been confirmed or accepted. */
static bool is_repeat(const struct triage *triage, const struct pending_crash *pending) {
    return pending->key && strings_contain(triage->hang_keys, pending->key);
}

static void settle_repeat(struct triage *triage, struct pending_crash *pending) {
    if (!triage->advice.every_crash || triage->closing) {
        pending_settle(triage, pending, DISPOSITION_REPEAT);
        return;
    }
    pending->suspicion = SUSPICION_LIKE_KNOWN;
    queue_push(&triage->waiting, pending);
}

static void queue_suspect(struct triage *triage, struct pending_crash *pending) {
    struct pending_crash *twin = NULL;
    size_t alike = 0;
    for (struct pending_crash *other = triage->suspects.first; other && pending->key;
         other = other->next)
        if (other->key && strcmp(other->key, pending->key) == 0) {
            twin = other;
            alike++;
        }
    if (alike >= SUSPECTS_PER_KEY && !seed_with(triage, pending->crash.input)) {
        twin->duplicates++;
        pending_free(pending, true);
    } else if (triage->suspects.count >= MAX_SUSPECTS && !pending->crash.unseen) {
        pending_settle(triage, pending, DISPOSITION_UNCHECKED);
    } else {
        queue_push(&triage->suspects, pending);
    }
}

void suspect_hang(struct triage *triage, struct pending_crash *pending) {
    if (!pending->crash.unseen) {
        struct faults faults = faults_of_crash(triage, &pending->arena, &pending->crash);
        struct evidence evidence = {faults.items[faults.count - 1],
                                    .sequence =
                                        sequence_decode(&pending->arena, pending->crash.input)};
        pending->key = key_of(triage, &pending->arena, &evidence.fault);
        if (evidence_is_excused(triage, &evidence))
            add_hang_key(triage, pending->key);
        /* While one hang is being confirmed, more of them only cost time. */
        if (triage->hang_keys.count ||
            (triage->hang_step && triage->second.asked &&
             now() > triage->second.started + fmax(likely_hang_seconds, 2 * triage->slowest)))
            triage->advice.hang_limit =
                fmin(triage->build->target->timeout,
                     fmax(fmax(least_limit, 1.5 * triage->slowest), triage->advice.hang_limit / 4));
    }
    if (is_repeat(triage, pending))
        settle_repeat(triage, pending);
    else
        queue_suspect(triage, pending);
}

void suspect_ask_base(struct triage *triage, struct pending_crash *pending, double deadline) {
    struct sequence sequence = sequence_decode(&pending->arena, pending->crash.input);
    struct trial trial = {.sequence = &sequence,
                          .hang_limit = fmax(least_base_limit, pending->limit)};
    if (triage->closing || probe_run(&triage->base.probe, trial, deadline).result != TRIAL_CLEAN) {
        pending_settle(triage, pending, DISPOSITION_REPEAT);
        return;
    }
    pending->suspicion = SUSPICION_OPEN;
    pending->key = NULL;
    queue_suspect(triage, pending);
}

/* Replaces the crash with the replay that faulted, for `investigate` to record. */
static void queue_replay(struct triage *triage, struct pending_crash *pending,
                         const struct observation *seen) {
    struct sequence ran = triage->suspect_input;
    if (ran.rounds <= 1 && seen->passed < ran.count)
        ran.count = seen->passed + 1;
    bool unseen = pending->crash.unseen;
    pending->crash = (struct engine_crash){triage->second.trial.variant,
                                           seen->cause,
                                           seen->wait_status,
                                           sequence_file(&pending->arena, &ran),
                                           arena_bytes(&pending->arena, seen->log),
                                           .executions = seen->executions,
                                           .unseen = unseen};
    if (seen->cause == CAUSE_HANG) {
        struct faults faults = faults_seen(triage, &pending->arena, seen);
        pending->suspicion = SUSPICION_CONFIRMED;
        add_hang_key(triage, pending->key);
        add_hang_key(triage, key_of(triage, &pending->arena, &faults.items[faults.count - 1]));
    }
    queue_push(&triage->waiting, pending);
}

static bool has_samples(const struct pending_crash *pending) {
    return !pending->crash.unseen && bytes_contain(pending->crash.log, ENGINE_TAG "sample");
}

bool suspect_was_stalled(const struct triage *triage, const struct pending_crash *pending) {
    double enough = has_samples(pending) ? fmin(least_patience, triage->build->target->timeout)
                                         : surely_stalled_seconds;
    return !pending->crash.unseen && pending->limit >= enough;
}

static void settle_unreproduced(struct triage *triage, struct pending_crash *pending) {
    if (suspect_was_stalled(triage, pending))
        queue_push(&triage->unreproduced, pending);
    else
        pending_dismiss(triage, pending);
}

static void start_step(struct triage *triage, enum hang_step step) {
    struct pending_crash *pending = triage->suspects.first;
    triage->hang_step = step;
    triage->suspect_input =
        step == HANG_CORPUS ? history_with_corpus(triage, &pending->arena, &pending->crash.history)
        : step == HANG_HISTORY ? pending->crash.history
                               : sequence_decode(&pending->arena, pending->crash.input);
    probe_start(&triage->second, (struct trial){step == HANG_SANITIZED ? 0 : pending->crash.variant,
                                                &triage->suspect_input});
}

/* The step after one in which the input ended at once. The optimiser can make a loop endless that
 * ends under the sanitizers, and an earlier input can leave a lock held. */
static enum hang_step step_after(enum hang_step step, const struct pending_crash *pending) {
    const struct engine_crash *crash = &pending->crash;
    if (step < HANG_OWN_BUILD && crash->variant)
        return HANG_OWN_BUILD;
    if (step < HANG_HISTORY && crash->history.count > 1)
        return HANG_HISTORY;
    if (step < HANG_CORPUS && crash->history.count && crash->executions > crash->history.count &&
        has_samples(pending))
        return HANG_CORPUS;
    return HANG_IDLE;
}

static void give_up(struct triage *triage, struct pending_crash *pending, enum hang_step step) {
    const struct server_state *server = probe_stats(&triage->second, triage->second.trial.variant);
    /* The input has ended at once by itself, and the replay of its history was still moving. */
    if (step >= HANG_HISTORY && server && server->stalled_ms / 1e3 < least_patience / 2) {
        settle_unreproduced(triage, pending);
        return;
    }
    if (is_repeat(triage, pending)) {
        pending_settle(triage, pending, DISPOSITION_REPEAT);
        return;
    }
    const char *input = pending->recheck ? finding_store_file(&triage->arena, triage->store,
                                                              pending->recheck, "input")
                        : pending->path  ? arena_printf(&triage->arena, "%s.input", pending->path)
                                         : "a seed";
    if (!pending->optional && !triage->blocker.reason)
        triage->blocker = (struct blocker){
            "the box ended before a possible hang was confirmed",
            arena_printf(&triage->arena,
                         "give it more time than its `timeout` of %s, or lower that; the next run "
                         "starts with %s",
                         label_duration(triage->build->target->timeout).text, input)};
    if (pending->crash.unseen)
        pending_free(pending, false);
    else
        pending_settle(triage, pending, DISPOSITION_UNCHECKED);
}

/* A worker gave up on it sooner than other inputs are now known to take. A seed has to run. */
static bool was_stopped_early(struct triage *triage, const struct pending_crash *pending) {
    return !pending->crash.unseen && pending->limit <= triage->slowest &&
           !seed_with(triage, pending->crash.input);
}

static void settle_replay(struct triage *triage, const struct observation *seen) {
    struct pending_crash *pending = triage->suspects.first;
    enum hang_step step = triage->hang_step;
    bool alone = step < HANG_HISTORY, clean = seen->result == TRIAL_CLEAN;
    bool slow = alone && clean && seen->seconds > pending->limit / 2;
    if (alone && clean)
        note_slow_input(triage, seen->seconds);
    if (clean && !slow && step_after(step, pending)) {
        start_step(triage, step_after(step, pending));
        return;
    }
    triage->hang_step = HANG_IDLE;
    queue_pop(&triage->suspects);
    if (trial_is_unfinished(seen->result)) {
        give_up(triage, pending, step);
    } else if (!clean && (alone || seen->cause == CAUSE_HANG)) {
        queue_replay(triage, pending, seen);
    } else if (pending->recheck) {
        pending->crash.cause = CAUSE_SLOW; /* one more clean run, and it counts as fixed */
        queue_push(&triage->waiting, pending);
    } else if (slow) {
        pending_dismiss(triage, pending);
    } else {
        settle_unreproduced(triage, pending);
    }
}

void triage_poll(struct triage *triage, double deadline) {
    struct observation seen;
    for (struct pending_crash *pending; (pending = triage->suspects.first);) {
        if (!triage->hang_step && is_repeat(triage, pending))
            settle_repeat(triage, queue_pop(&triage->suspects));
        else if (!triage->hang_step && was_stopped_early(triage, pending))
            pending_dismiss(triage, queue_pop(&triage->suspects));
        else if (!triage->hang_step)
            start_step(triage, HANG_SANITIZED);
        else if (probe_poll(&triage->second, deadline, &seen))
            settle_replay(triage, &seen);
        else
            return;
    }
}

void suspects_finish(struct triage *triage) {
    for (struct pending_crash *pending; (pending = queue_pop(&triage->suspects));
         triage->hang_step = HANG_IDLE)
        give_up(triage, pending, triage->hang_step);
}
