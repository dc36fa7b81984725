#include "triage/triage.h"

#include "base/units.h"
#include "runner/kind_running.h"
#include "triage/investigate.h"
#include "triage/pending.h"

enum { MAX_UNREPRODUCED = 16 };

enum { OBSTRUCTING_CRASHES = 20, OBSTRUCTED_TIME_PARTS = 16 };

static const double first_hang_limit = 1, least_obstruction = 0.1;

void triage_open(struct triage *triage, struct finding_store *store, struct inbox *inbox,
                 const struct build *build, struct idle_callback idle) {
    const struct target *target = build->target;
    *triage = (struct triage){.store = store, .inbox = inbox, .build = build};
    triage->advice.hang_limit =
        running_of(target)->warms_up
            ? target->timeout
            : fmin(target->timeout, fmax(first_hang_limit, 2 * target->slow));
    FOR_EACH(entry, store->known)
        triage->advice.keep_going |= !entry->expired;
    symbols_open(&triage->symbols, store->project->root);
    probe_open(&triage->probe, build, idle);
    probe_open(&triage->second, build, (struct idle_callback){0});
}

void triage_compare_with(struct triage *triage, const struct build *base, const char *root) {
    base_trial_open(&triage->base, base, root, triage->build->folder, triage->probe.idle);
    triage->advice.every_crash = !base->blocker.reason;
    triage->advice.keep_going |= !base->blocker.reason;
}

void triage_note_stats(struct triage *triage, const struct stats *stats) {
    for (size_t i = 0; i < triage->build->variant_count; i++)
        if (triage->build->variants[i].sanitizers && stats->duplicates >= OBSTRUCTING_CRASHES &&
            stats->builds[i].lost_seconds >
                fmax(least_obstruction, stats->builds[i].seconds / OBSTRUCTED_TIME_PARTS))
            triage->advice.keep_going = triage->passes_undefined = true;
}

static void leave_unfinished(struct triage *triage, struct pending_crash *pending) {
    if (!pending->crash.unseen) {
        bool by_time = pending->crash.cause == CAUSE_SLOW || pending->crash.cause == CAUSE_HANG;
        pending_settle(triage, pending,
                       by_time ? DISPOSITION_UNCHECKED
                               : evidence_from_log(triage, pending, FINDING_UNCONFIRMED, false));
        return;
    }
    if (!pending->optional && !triage->blocker.reason) {
        const char *reason =
            pending->recheck
                ? arena_printf(&triage->arena,
                               "the box ended before the open finding %s was checked again",
                               pending->recheck)
                : "the box ended before a doubtful input was checked";
        struct blocker late = {reason, "give it more time; the next run starts with that input"};
        triage->blocker = blocker_or(triage->probe.blocker, late);
    }
    pending_free(pending, false);
}

/* For a pending crash whose input has run clean. */
static bool was_no_crash(const struct triage *triage, const struct pending_crash *pending) {
    return pending->crash.unseen || pending->crash.cause == CAUSE_SLOW ||
           (pending->crash.cause == CAUSE_HANG &&
            (triage->slowest > pending->limit / 2 || !suspect_was_stalled(triage, pending)));
}

static struct outcome resolve(struct triage *triage, struct pending_crash *pending,
                              double deadline) {
    struct outcome outcome = investigate(triage, pending, deadline);
    if (outcome.result == TRIAL_FAULT)
        pending_settle(triage, pending, outcome.disposition);
    else if (outcome.result != TRIAL_CLEAN)
        leave_unfinished(triage, pending);
    else if (was_no_crash(triage, pending))
        pending_dismiss(triage, pending);
    else
        queue_push(&triage->unreproduced, pending);
    return outcome;
}

static void settle_unreproduced(struct triage *triage, struct pending_crash *pending) {
    pending_settle(triage, pending, evidence_from_log(triage, pending, FINDING_FLAKY, false));
}

bool triage_step(struct triage *triage, double deadline) {
    struct pending_crash *pending = queue_pop(&triage->waiting);
    if (pending && pending->suspicion == SUSPICION_LIKE_KNOWN)
        suspect_ask_base(triage, pending, deadline);
    else if (pending)
        resolve(triage, pending, deadline);
    if (triage->unreproduced.count > MAX_UNREPRODUCED)
        settle_unreproduced(triage, queue_pop(&triage->unreproduced));
    return pending != NULL;
}

struct outcome triage_examine(struct triage *triage, const struct engine_crash *crash,
                              double deadline) {
    struct pending_crash *pending = pending_new(crash);
    pending->limit = triage->advice.hang_limit;
    triage->books.observed += !crash->unseen;
    return resolve(triage, pending, deadline);
}

struct books triage_books(const struct triage *triage) {
    struct books books = triage->books;
    uint64_t settled = 0;
    for (size_t i = 0; i < DISPOSITION_COUNT; i++)
        settled += books.counts[i];
    if (!triage->finished && settled < books.observed)
        books.counts[DISPOSITION_UNCHECKED] += books.observed - settled;
    return books;
}

bool triage_minimize_step(struct triage *triage, double deadline) {
    if (triage->minimized == triage->to_minimize.count)
        return false;
    /* A copy, since fuzzing goes on meanwhile and may replace the record. */
    struct finding finding =
        *findings_find(triage->store->met, triage->to_minimize.items[triage->minimized++]);
    triage_minimize(triage, &finding, false, deadline);
    return true;
}

bool triage_awaits_suspect(const struct triage *triage) {
    for (const struct pending_crash *pending = triage->suspects.first; pending;
         pending = pending->next)
        if (!pending->optional)
            return true;
    return false;
}

void triage_rest(struct triage *triage) {
    if (!triage->probe.blocker.reason)
        probe_close(&triage->probe);
    if (triage->base.build)
        probe_close(&triage->base.probe);
}

void triage_finish(struct triage *triage) {
    triage->closing = true;
    while (triage_step(triage, 0))
        ;
    suspects_finish(triage);
    for (struct pending_crash *pending; (pending = queue_pop(&triage->unreproduced));)
        settle_unreproduced(triage, pending);
    struct blocker why =
        blocker_or(triage->probe.blocker, blocker_or(triage->second.blocker, triage->blocker));
    struct arena *arena = &triage->arena;
    triage->blocker = (struct blocker){arena_text(arena, why.reason), arena_text(arena, why.fix),
                                       arena_text(arena, why.output)};
    probe_close(&triage->probe);
    probe_close(&triage->second);
    base_trial_close(&triage->base);
    triage->finished = true;
}

void triage_close(struct triage *triage) {
    if (!triage->store)
        return;
    triage_finish(triage);
    symbols_close(&triage->symbols);
    map_release(&triage->seed_index);
    arena_release(&triage->arena);
    *triage = (struct triage){0};
}
