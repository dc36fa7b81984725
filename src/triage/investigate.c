#include "triage/investigate.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/units.h"
#include "runner/kind_running.h"
#include "runner/sanitizer_options.h"
#include "triage/hangs.h"
#include "triage/pending.h"
#include "triage/shrink.h"

enum { UNSTEADY_TRIES = 30 };
enum { MAX_DROPPED_INPUTS = 8 }; /* from a history, for having faults of their own */

static const double narrow_seconds = 2.5;

struct inquiry {
    struct triage *triage;
    struct pending_crash *pending;
    struct arena arena;
    struct crash crash;
    double deadline;
    double longest; /* of the trials that ran clean */
    struct outcome outcome;
    bool over; /* the crash is explained, or the probe cannot continue */
};

/* The input that the finding has already stays if it is no larger and still shows the fault. */
static void prefer_stored_input(struct inquiry *inquiry, struct evidence *evidence) {
    struct arena *arena = &inquiry->arena;
    SCOPED(buffer) stored = {0};
    struct bytes fresh = sequence_file(arena, &evidence->sequence);
    const char *path =
        finding_store_file(arena, inquiry->triage->store, evidence->fault.id, "input");
    if (evidence->fault.class != CLASS_HANG &&
        file_read(path, fresh.size, &stored, &(struct error){0}) &&
        !bytes_equal(buffer_view(&stored), fresh))
        evidence_adopt(inquiry->triage, arena, evidence,
                       sequence_decode(arena, arena_bytes(arena, buffer_view(&stored))),
                       inquiry->deadline);
}

static void confirm(struct inquiry *inquiry, const struct evidence *first) {
    struct triage *triage = inquiry->triage;
    struct evidence evidence = *first;
    enum fault_class class = evidence.fault.class;
    bool rechecked =
        inquiry->pending->recheck && fault_has_id(&evidence.fault, inquiry->pending->recheck);
    bool shrunk = running_of(triage->build->target)->shrinks_itself;
    if (!rechecked && !sequence_is_single(&evidence.sequence))
        evidence_shrink(triage, &inquiry->arena, &evidence, false, false,
                        fmin(inquiry->deadline, now() + narrow_seconds));
    prefer_stored_input(inquiry, &evidence);
    evidence_take_smallest(triage, &inquiry->arena, &evidence, inquiry->deadline);
    if (!rechecked || !shrunk)
        evidence_repeat(triage, &evidence, inquiry->deadline);
    evidence_record(triage, &evidence, inquiry->pending, FINDING_NEW);
    evidence_add_repeat(triage, first);
    if ((triage->explains || (!rechecked && !shrunk)) && class != CLASS_HANG && class != CLASS_SLOW)
        strings_add(&triage->arena, &triage->to_minimize,
                    arena_text(&triage->arena, evidence.fault.id));
}

/* Records what a trial showed. `misses` tries went before it. */
static struct replay record_trial(struct inquiry *inquiry, struct trial trial,
                                  const struct observation *seen, unsigned misses) {
    struct triage *triage = inquiry->triage;
    struct outcome *outcome = &inquiry->outcome;
    struct assessment shown =
        assess(triage, &inquiry->arena, trial, seen, CONFIRM_TRIES, inquiry->deadline);
    FOR_EACH(one, shown) {
        struct attribution attribution = evidence_attribute(triage, one, FINDING_NEW);
        one->tries += misses;
        if (attribution.replaces)
            confirm(inquiry, one);
        else if (attribution.disposition != DISPOSITION_UNCHECKED)
            evidence_add_repeat(triage, one);
        outcome->disposition = disposition_gravest(outcome->disposition, attribution.disposition);
        if (inquiry->pending->crash.unseen && !strings_contain(outcome->ids, one->fault.id))
            strings_add(&triage->arena, &outcome->ids, arena_text(&triage->arena, one->fault.id));
    }
    if (shown.incomplete)
        outcome->disposition = DISPOSITION_UNCHECKED;
    return (struct replay){shown.faults, shown.excused};
}

/* An input that was only given to us may have come with a history, and then a leak of its own, or
 * a fault of an earlier input, is not what it came for. */
static bool is_explained(const struct inquiry *inquiry, struct replay replay) {
    if (inquiry->crash.faults.count)
        return replay_explains(inquiry->crash, replay);
    return replay.with_earlier_inputs ? replay.whole_history || !replay.excused
                                      : replay.faults.items->class != CLASS_LEAK ||
                                            inquiry->pending->crash.history.count <= 1;
}

/* Runs `sequence` on a build. Returns the index of the input that faulted, or else the count. */
static size_t attempt(struct inquiry *inquiry, size_t variant, struct sequence sequence, bool alone,
                      unsigned misses) {
    struct trial trial = {variant, &sequence};
    size_t all = sequence.count;
    if (inquiry->over || !all)
        return all;
    struct observation seen = probe_run(&inquiry->triage->probe, trial, inquiry->deadline);
    if (trial_is_unfinished(seen.result)) {
        inquiry->outcome.result = seen.result;
        inquiry->over = true;
    }
    if (seen.result != TRIAL_FAULT) {
        inquiry->longest = fmax(inquiry->longest, seen.seconds);
        return all;
    }
    if (sequence.rounds <= 1 && seen.passed < all)
        sequence.count = seen.passed + 1;
    struct replay replay = record_trial(inquiry, trial, &seen, misses);
    replay.with_earlier_inputs = !alone;
    replay.whole_history =
        sequence.count == all && (!alone || inquiry->pending->crash.history.count <= 1);
    inquiry->over = is_explained(inquiry, replay);
    if (inquiry->over)
        inquiry->outcome.result = TRIAL_FAULT;
    return sequence.rounds <= 1 ? seen.passed : all;
}

/* An earlier input with a fault of its own would end the replay before the crash, so it goes. False
 * if there were too many of those. */
static bool attempt_history(struct inquiry *inquiry, size_t variant, struct sequence history) {
    for (int dropped = 0; dropped <= MAX_DROPPED_INPUTS; dropped++) {
        size_t at = attempt(inquiry, variant, history, false, 0);
        struct sequence rest = {0};
        if (inquiry->over || at + 1 >= history.count)
            return true;
        for (size_t i = 0; i < history.count; i++)
            if (i + 1 == history.count || !bytes_equal(history.items[i], history.items[at]))
                *LIST_PUSH(&inquiry->arena, &rest) = history.items[i];
        history = rest;
    }
    return false;
}

static bool memory_error_fails(const struct triage *triage) {
    FOR_EACH(met, triage->store->met)
        if ((*met)->class == CLASS_MEMORY &&
            strings_contain((*met)->targets, triage->build->target->name) &&
            finding_status_under(finding_store_excuses(triage->store), *met) == FINDING_NEW)
            return true;
    return false;
}

/* A crash without sanitizers may be a late effect of damage that they would name, and memory that
 * builds up may be a leak. They are slow, so they leave half of the time to the build that crashed.
 */
static void attempt_sanitized_first(struct inquiry *inquiry, struct sequence sequence) {
    const struct engine_crash *crash = &inquiry->pending->crash;
    if (!inquiry->over && !inquiry->crash.sanitized &&
        (crash->cause != CAUSE_MEMORY ||
         (inquiry->triage->advice.leak_known && sequence.rounds <= 1))) {
        double deadline = inquiry->deadline;
        enum trial_result before = inquiry->outcome.result;
        inquiry->deadline = (now() + deadline) / 2;
        bool is_riddled = !attempt_history(inquiry, 0, sequence);
        inquiry->deadline = deadline;
        /* A damaged heap can crash anywhere, and each place would be a finding of its own. */
        if (is_riddled && inquiry->crash.faults.count && inquiry->crash.faults.items->is_symptom &&
            memory_error_fails(inquiry->triage)) {
            inquiry->outcome.result = TRIAL_FAULT;
            inquiry->over = true;
        }
        if (inquiry->outcome.result == TRIAL_LATE) {
            inquiry->outcome.result = before;
            inquiry->over = false;
        }
    }
    attempt_history(inquiry, crash->variant, sequence);
}

static void attempt_with_earlier_inputs(struct inquiry *inquiry) {
    const struct engine_crash *crash = &inquiry->pending->crash;
    struct sequence history = crash->history;
    if (inquiry->over || crash->executions <= 1 || !history.count || crash->cause == CAUSE_SLOW)
        return;
    /* An input that takes long by itself needs no other to explain why it was given up on. */
    if (crash->cause == CAUSE_HANG && inquiry->longest > inquiry->pending->limit / 2)
        return;
    if (!crash->unseen && evidence_from_log(inquiry->triage, inquiry->pending, FINDING_UNCONFIRMED,
                                            true) == DISPOSITION_REPEAT) {
        evidence_from_log(inquiry->triage, inquiry->pending, FINDING_UNCONFIRMED, false);
        inquiry->outcome.result = TRIAL_FAULT;
        return;
    }
    attempt_sanitized_first(inquiry, history);
    if (inquiry->over || crash->cause == CAUSE_LEAK || crash->executions <= history.count)
        return;
    attempt_sanitized_first(inquiry,
                            history_with_corpus(inquiry->triage, &inquiry->arena, &history));
    history.rounds = 2 * (crash->executions / history.count + 1);
    attempt_sanitized_first(inquiry, history);
}

static unsigned tries_for(struct inquiry *inquiry) {
    const struct pending_crash *pending = inquiry->pending;
    if (pending->crash.cause == CAUSE_MEMORY || pending->crash.cause == CAUSE_LEAK ||
        pending->crash.cause == CAUSE_SLOW)
        return 1;
    const struct finding *finding =
        pending->recheck
            ? finding_store_stored(inquiry->triage->store, &inquiry->arena, pending->recheck)
            : NULL;
    if (finding && finding->status == FINDING_NEW && finding->reproduced < finding->tries)
        return UNSTEADY_TRIES;
    return pending->recheck || !pending->crash.unseen ? CONFIRM_TRIES : 1;
}

/* A sanitizer's report needs no replay once its finding fails the gate. Memory that has built up
 * may still be due to one large allocation. */
static bool is_plain_repeat(const struct inquiry *inquiry) {
    const struct faults *faults = &inquiry->crash.faults;
    bool all =
        faults->count && inquiry->crash.sanitized && inquiry->pending->crash.cause != CAUSE_MEMORY;
    for (const struct fault *fault = faults->items; all && fault < LIST_END(faults); fault++) {
        if (fault > faults->items && fault->reports_before > fault[-1].reports_before &&
            !is_passed_over(inquiry->triage, fault - 1))
            break;
        all = fails_already(inquiry->triage, fault);
    }
    return all;
}

/* Whether the fault stays away when nothing is suppressed. */
static bool is_gone_unsuppressed(struct triage *triage, struct arena *arena,
                                 const struct pending_crash *pending, double deadline) {
    static const char nothing[] = "/dev/null";
    struct target target = *triage->build->target;
    struct build build = *triage->build;
    struct sequence sequence = sequence_decode(arena, pending->crash.input);
    struct probe probe;
    target.suppressions = (struct suppressions){nothing, nothing, nothing, nothing};
    build.target = &target;
    probe_open(&probe, &build, triage->probe.idle);
    struct observation seen = probe_run(
        &probe, (struct trial){pending->crash.variant, &sequence, .keep_going = true}, deadline);
    bool gone =
        seen.result == TRIAL_CLEAN ||
        (seen.result == TRIAL_FAULT && (seen.cause == CAUSE_REPORTED || seen.cause == CAUSE_LEAK));
    gone = gone && !faults_have_id(faults_seen(triage, arena, &seen), pending->recheck);
    probe_close(&probe);
    return gone;
}

/* A clean run says nothing unless the check that found the fault is still there. */
static void settle_fixed(struct triage *triage, const struct pending_crash *pending,
                         double deadline) {
    struct finding_store *store = triage->store;
    SCOPED(arena) arena = {0};
    const struct server_state *server = probe_stats(&triage->probe, 0);
    const struct finding *finding = finding_store_stored(store, &arena, pending->recheck);
    struct checks checks = checks_of(&arena, triage->build, triage->build->target->sanitizers);
    checks.leaks &= server && !server->leaks_unchecked;
    bool gone = !finding || finding_would_show(finding, checks);
    if (gone && has_suppressions(&arena, triage->build->target) &&
        (!finding || finding->class != CLASS_HANG))
        gone = is_gone_unsuppressed(triage, &arena, pending, deadline);
    if (gone)
        finding_store_note_clean(store, pending->recheck);
    if (gone && finding && finding->crash.input_sha1 &&
        strcmp(finding->crash.input_sha1, digest_sha1(pending->crash.input).hex) == 0)
        finding_store_mark_fixed(store, pending->recheck);
}

static void reproduce(struct inquiry *inquiry) {
    struct triage *triage = inquiry->triage;
    const struct engine_crash *crash = &inquiry->pending->crash;
    struct sequence alone = sequence_decode(&inquiry->arena, crash->input);
    for (size_t variant = 0; variant < triage->build->variant_count; variant++)
        attempt(inquiry, variant, alone, true, 0);
    for (unsigned misses = 1, tries = inquiry->over ? 0 : tries_for(inquiry); misses < tries;
         misses++)
        attempt(inquiry, crash->variant, alone, true, misses);
    if (crash->cause == CAUSE_HANG && !inquiry->over)
        note_slow_input(triage, inquiry->longest);
    attempt_with_earlier_inputs(inquiry);
    if (inquiry->outcome.ids.count)
        inquiry->outcome.result = TRIAL_FAULT;
    if (inquiry->outcome.result == TRIAL_CLEAN && inquiry->pending->recheck)
        settle_fixed(triage, inquiry->pending, inquiry->deadline);
}

struct outcome investigate(struct triage *triage, struct pending_crash *pending, double deadline) {
    const struct engine_crash *crash = &pending->crash;
    struct inquiry inquiry = {triage, pending, .deadline = deadline,
                              .crash.sanitized =
                                  triage->build->variants[crash->variant].roles & ROLE_VERIFY,
                              .outcome.disposition = DISPOSITION_REPEAT};
    if (!crash->unseen)
        inquiry.crash.faults = faults_of_crash(triage, &inquiry.arena, crash);
    if (pending->suspicion == SUSPICION_CONFIRMED) {
        struct sequence sequence = sequence_decode(&inquiry.arena, crash->input);
        record_trial(&inquiry, (struct trial){crash->variant, &sequence},
                     &(struct observation){TRIAL_FAULT, crash->cause, crash->wait_status,
                                           .executions = crash->executions, .log = crash->log},
                     0);
        inquiry.outcome.result = TRIAL_FAULT;
    } else if (is_plain_repeat(&inquiry)) {
        inquiry.outcome = (struct outcome){
            TRIAL_FAULT,
            .disposition = evidence_from_log(triage, pending, FINDING_UNCONFIRMED, false)};
    } else {
        reproduce(&inquiry);
    }
    arena_release(&inquiry.arena);
    return inquiry.outcome;
}
