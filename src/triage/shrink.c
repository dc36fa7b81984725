#include "triage/shrink.h"

#include "base/units.h"
#include "engine/minimize.h"
#include "os/events.h"
#include "runner/kind_running.h"
#include "triage/control.h"
#include "triage/strays.h"

enum { QUICK_PATIENCE = 4000, THOROUGH_PATIENCE = 400000, ONE_AT_A_TIME_COST = 200 };

static const double repeat_seconds = 1.5, least_hang_limit = 0.25, restart_margin = 1.25;

static unsigned confirm_tries(const struct target *target) {
    return running_of(target)->confirm_tries ? running_of(target)->confirm_tries : CONFIRM_TRIES;
}

void evidence_repeat(struct triage *triage, struct evidence *evidence, double deadline) {
    SCOPED(arena) arena = {0};
    deadline = fmin(deadline, now() + repeat_seconds);
    while (evidence->tries < confirm_tries(triage->build->target) &&
           evidence->fault.class != CLASS_HANG) {
        struct observation seen = probe_run(&triage->probe, evidence_trial(evidence), deadline);
        if (trial_is_unfinished(seen.result))
            break;
        evidence->tries++;
        evidence->reproduced +=
            faults_have_id(faults_seen(triage, &arena, &seen), evidence->fault.id);
    }
}

static bool is_same_crash(struct triage *triage, const struct evidence *a,
                          const struct evidence *b) {
    return fault_has_id(&a->fault, b->fault.id) &&
           evidence_is_excused(triage, a) == evidence_is_excused(triage, b);
}

static struct assessment assess_sequence(struct triage *triage, struct arena *arena,
                                         struct trial trial, double deadline) {
    struct observation seen = probe_run(&triage->probe, trial, deadline);
    return assess(triage, arena, trial, &seen, 1, deadline);
}

bool evidence_adopt(struct triage *triage, struct arena *arena, struct evidence *evidence,
                    struct sequence sequence, double deadline) {
    struct trial trial = evidence_trial(evidence);
    trial.sequence = &sequence;
    struct assessment shown = assess_sequence(triage, arena, trial, deadline);
    FOR_EACH(one, shown)
        if (is_same_crash(triage, one, evidence) &&
            (one->base != BASE_UNKNOWN || one->base == evidence->base)) {
            *evidence = *one;
            return true;
        }
    return false;
}

struct goal {
    struct triage *triage;
    const struct evidence *evidence;
    double deadline, base_deadline, hang_limit;
    bool one_at_a_time; /* the fault shows only at exit, or may depend on earlier inputs */
    bool may_reuse;     /* a process; the result is then checked in a new one */
    size_t patience;    /* how many random candidates in a row may fail */
    const struct input_value *within; /* if what shrinks is one string of a structured input */
};

/* Whether what `ran` did is the fault in question. Any other fault is queued as a crash. */
static bool matches(const struct goal *goal, struct observation seen, const struct sequence *ran) {
    SCOPED(arena) arena = {0};
    struct trial trial = evidence_trial(goal->evidence);
    bool same = false;
    trial.sequence = ran;
    struct assessment shown =
        assess_keeping_strays(goal->triage, &arena, trial, seen, goal->base_deadline);
    FOR_EACH(one, shown)
        same |= is_same_crash(goal->triage, one, goal->evidence);
    return same;
}

static bool is_over(void *context) {
    const struct goal *goal = context;
    return now() >= goal->deadline || events_interrupt() || goal->triage->probe.blocker.reason;
}

static struct observation try(const struct goal *goal, const struct sequence *sequence) {
    struct trial trial = evidence_trial(goal->evidence);
    trial.sequence = sequence;
    trial.hang_limit = goal->hang_limit;
    trial.in_engine = true;
    trial.may_reuse = goal->may_reuse;
    return probe_run(&goal->triage->probe, trial, goal->deadline);
}

static size_t run_batch(void *context, const struct span *candidates, size_t count, bool *same) {
    const struct goal *goal = context;
    SCOPED(arena) arena = {0};
    struct sequence inputs = {0};
    SCOPED(buffer) whole = {0};
    for (size_t i = 0; i < count; i++) {
        struct bytes input = {(const char *)candidates[i].data, candidates[i].size};
        if (goal->within) {
            running_of(goal->triage->build->target)->write_value(goal->within, input, &whole);
            input = arena_bytes(&arena, buffer_view(&whole));
        }
        *LIST_PUSH(&arena, &inputs) = input;
    }
    struct observation seen = try(goal, &inputs);
    size_t at = seen.result != TRIAL_FAULT ? count : count == 1 ? 0 : smaller(seen.passed, count);
    *same = at < count && matches(goal, seen, &(struct sequence){&inputs.items[at], 1, 1, 0});
    return at;
}

static void minimize_bytes(struct goal *goal, struct buffer *input) {
    struct minimizer minimizer = {run_batch, is_over, goal, goal->patience, goal->one_at_a_time};
    buffer_truncate(input, minimizer_run(&minimizer, (uint8_t *)input->data, input->size));
}

/* Of a structured input, it shrinks each string in turn. */
static void minimize_input(struct goal goal, struct buffer *input) {
    SCOPED(buffer) bytes = {0}, whole = {0};
    const struct kind_running *kind = running_of(goal.triage->build->target);
    struct input_value value;
    if (!kind->read_value) {
        minimize_bytes(&goal, input);
        return;
    }
    goal.within = &value;
    for (size_t i = 0; kind->read_value(buffer_view(input), i, &value, &bytes); i++) {
        minimize_bytes(&goal, &bytes);
        kind->write_value(&value, buffer_view(&bytes), &whole);
        if (whole.size < input->size)
            buffer_set(input, buffer_view(&whole));
    }
}

static bool try_without(const struct goal *goal, struct sequence *sequence, struct bytes *spare,
                        size_t at, size_t count) {
    struct sequence shorter = {spare, sequence->count - count, 0, sequence->rounds};
    memcpy(spare, sequence->items, at * sizeof *spare);
    memcpy(spare + at, sequence->items + at + count, (shorter.count - at) * sizeof *spare);
    if (sequence->rounds > 1)
        shorter.rounds = (sequence->rounds * sequence->count + shorter.count - 1) / shorter.count;
    struct observation seen = try(goal, &shorter);
    if (seen.result != TRIAL_FAULT || !matches(goal, seen, &shorter))
        return false;
    memcpy(sequence->items, spare, shorter.count * sizeof *spare);
    sequence->count = shorter.count;
    sequence->rounds = shorter.rounds;
    return true;
}

/* Drops inputs; where there are several rounds, it keeps the number of executions. */
static void minimize_sequence(const struct goal *goal, struct arena *arena,
                              struct sequence *sequence) {
    size_t bytes = sequence->count * sizeof *sequence->items;
    struct bytes *spare = arena_take(arena, bytes);
    sequence->items = memcpy(arena_take(arena, bytes), sequence->items, bytes);
    sequence->capacity = 0;
    for (size_t piece = (sequence->count + 1) / 2; piece; piece = piece == 1 ? 0 : (piece + 1) / 2)
        for (size_t at = 0; at < sequence->count && !is_over((void *)goal);) {
            size_t count = smaller(piece, sequence->count - at);
            if (count == sequence->count || !try_without(goal, sequence, spare, at, count))
                at += count;
        }
}

/* The engine has shrunk the trace already. A hang takes too long to confirm once more. */
void evidence_take_smallest(struct triage *triage, struct arena *arena, struct evidence *evidence,
                            double deadline) {
    for (unsigned i = 0;
         i < confirm_tries(triage->build->target) && evidence->fault.smallest &&
         sequence_is_single(&evidence->sequence) &&
         !bytes_equal(bytes_of(evidence->fault.smallest), *evidence->sequence.items);
         i++) {
        struct sequence smallest = sequence_of(arena, bytes_of(evidence->fault.smallest));
        if (evidence->fault.class == CLASS_HANG)
            evidence->sequence = smallest;
        else if (!evidence_adopt(triage, arena, evidence, smallest, deadline))
            return;
    }
}

/* False if the smaller input failed on its own. */
static bool shrink_input(struct triage *triage, struct arena *arena, struct evidence *evidence,
                         struct goal goal, double deadline) {
    SCOPED(buffer) input = {0};
    buffer_set(&input, evidence->sequence.items[0]);
    goal.patience /= goal.one_at_a_time ? ONE_AT_A_TIME_COST : 1;
    goal.may_reuse = !goal.one_at_a_time;
    minimize_input(goal, &input);
    struct bytes result = arena_bytes(arena, buffer_view(&input));
    return result.size == evidence->sequence.items[0].size ||
           evidence_adopt(triage, arena, evidence, sequence_of(arena, result), deadline);
}

void evidence_shrink(struct triage *triage, struct arena *arena, struct evidence *evidence,
                     bool inputs_too, bool thorough, double deadline) {
    enum fault_class class = evidence->fault.class;
    double timeout = triage->build->target->timeout;
    bool hang = class == CLASS_HANG, costly = class == CLASS_OOM || class == CLASS_SLOW;
    /* The end of the time is for running the result on its own, with the real limit. */
    double reserve = hang ? timeout + 1 : (deadline - now()) / 5;
    reserve += restart_margin * probe_start_seconds(&triage->probe);
    struct goal goal = {triage,
                        evidence,
                        deadline - reserve,
                        deadline,
                        .hang_limit = costly ? timeout
                                             : fmin(timeout, hang ? least_hang_limit
                                                                  : fmax(1, 2 * triage->slowest)),
                        .one_at_a_time = class == CLASS_LEAK || class == CLASS_OOM,
                        .patience = thorough ? THOROUGH_PATIENCE : QUICK_PATIENCE};
    if (!sequence_is_single(&evidence->sequence)) {
        struct sequence shorter = evidence->sequence;
        minimize_sequence(&goal, arena, &shorter);
        if (shorter.count < evidence->sequence.count)
            evidence_adopt(triage, arena, evidence, shorter, deadline);
    }
    if (running_of(triage->build->target)->shrinks_itself)
        evidence_take_smallest(triage, arena, evidence, deadline);
    else if (inputs_too && sequence_is_single(&evidence->sequence) &&
             !shrink_input(triage, arena, evidence, goal, deadline) && !goal.one_at_a_time) {
        goal.one_at_a_time = true;
        shrink_input(triage, arena, evidence, goal, deadline);
    }
}

/* Runs the finding's input until it shows the finding's fault. */
static bool reproduce(struct triage *triage, struct arena *arena, const struct finding *finding,
                      struct bytes input, struct evidence *evidence, double deadline) {
    struct sequence sequence = sequence_decode(arena, input);
    struct trial trial = {build_variant_named(triage->build, finding->build), &sequence,
                          .keep_going = finding->is_behind_another};
    for (int try = 0; try < CONFIRM_TRIES; try++) {
        trial.may_reuse = try == 0;
        struct assessment shown = assess_sequence(triage, arena, trial, deadline);
        for (size_t i = 0; i < shown.count; i++)
            if (fault_has_id(&shown.items[i].fault, finding->crash.id)) {
                *evidence = shown.items[i];
                return true;
            }
    }
    return false;
}

enum trial_result triage_minimize(struct triage *triage, const struct finding *finding,
                                  bool thorough, double deadline) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) input = {0};
    struct error error;
    struct evidence evidence;
    bool read = finding_store_load_input(triage->store, finding, &input, &error);
    finding_store_note(triage->store, read, &error);
    bool holds =
        read && reproduce(triage, &arena, finding, buffer_view(&input), &evidence, deadline);
    /* A finding that fails must not come to be represented by a crash that is excused. */
    if (holds &&
        (!fails_already(triage, &evidence.fault) || !evidence_is_excused(triage, &evidence)) &&
        (evidence.base != BASE_UNKNOWN || finding->base == BASE_UNKNOWN)) {
        evidence_shrink(triage, &arena, &evidence, true, thorough,
                        triage->explains ? (now() + deadline) / 2 : deadline);
        if (triage->explains)
            evidence.control = control_measure(triage, &arena, &evidence, deadline);
        if (sequence_file(&arena, &evidence.sequence).size < input.size ||
            evidence.control.measured) {
            evidence_repeat(triage, &evidence, deadline + 0.2);
            evidence_record(triage, &evidence, NULL, FINDING_NEW);
        }
    }
    if (!read || triage->probe.blocker.reason)
        return TRIAL_BROKEN;
    return holds ? TRIAL_FAULT : now() >= deadline ? TRIAL_LATE : TRIAL_CLEAN;
}
