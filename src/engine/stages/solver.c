#include "engine/stages/solver.h"

#include "engine/hooks.h"
#include "engine/runtime/slow_inputs.h"
#include "engine/stages/field_limits.h"
#include "engine/stages/havoc.h"
#include "engine/stages/input_to_state.h"
#include "engine/stages/taint.h"
#include "engine/stages/tracing.h"

/* Sites share numbers, so marks on much of a program would single out nothing. */
enum { MAX_MARKED_NODES = 64 };

static void mark_node(const struct coverage *coverage, const struct focus_node *node) {
    trace_mark_focus(coverage->counters.blocks[0].counters + node->offset, node->size);
}

static void mark_focus(struct fuzzer *fuzzer) {
    const struct coverage *coverage = &fuzzer->coverage;
    const struct focus *focus = coverage->focus;
    const struct focus_node *nodes = coverage->focus_map->nodes;
    if (fuzzer->solver->marked_survey == focus->surveys)
        return;
    fuzzer->solver->marked_survey = focus->surveys;
    for (size_t i = 0; i < smaller(focus->guard_count, MAX_MARKED_NODES); i++)
        mark_node(coverage, &nodes[focus->guards[i].node]);
    for (size_t i = 0; i < MAX_MARKED_NODES && nodes[i].level == FOCUS_LINE; i++)
        mark_node(coverage, &nodes[i]);
}

/* Prefers the newest important entry. If none is waiting, it may ask the queue's scheduler, which
 * also knows the entries that lead to changed code. */
static struct entry *next_entry(struct fuzzer *fuzzer, enum activity activity) {
    struct backlog *backlogs = fuzzer->solver->backlogs[activity];
    struct backlog *backlog = backlogs[0].count ? &backlogs[0] : &backlogs[1];
    struct rng *rng = fuzzer->sources.rng;
    if (backlog->count == 0 || (backlog != backlogs && rng_one_in(rng, 4)) ||
        (fuzzer->coverage.focus && rng_one_in(rng, 2)))
        return queue_pick(fuzzer->queue, &fuzzer->coverage, fuzzer->sources.rng);
    backlog->count--;
    return &fuzzer->queue->entries[backlog->entries[backlog->top-- % BACKLOG_ENTRIES]];
}

static bool next_crash(struct fuzzer *fuzzer, struct span *bytes) {
    struct solver *solver = fuzzer->solver;
    struct record record;
    while (fuzzer->state->caught.known && pool_get(fuzzer->pool, solver->next_crash, &record)) {
        solver->next_crash++;
        *bytes = record_span(fuzzer->pool, record);
        if (record.kind == RECORD_SUSPECT)
            return true;
    }
    return false;
}

/* A crashing input is never queued, but the compares on its path may guard another defect. */
static void analyse_crash(struct fuzzer *fuzzer, struct span bytes) {
    fuzzer->solver->edited = 0;
    input_set(&fuzzer->solver->base, bytes);
    if (solver_trace_base(fuzzer))
        replace_operands(fuzzer);
    if (!LLVMFuzzerCustomMutator && trace_padded(fuzzer, bytes))
        replace_operands(fuzzer);
}

static void analyse_entry(struct fuzzer *fuzzer, enum activity activity) {
    void (*method)(struct fuzzer *) =
        activity == ACTIVITY_REPLACE ? replace_operands : search_compares;
    struct entry *entry = next_entry(fuzzer, activity);
    slow_inputs_watch(fuzzer, entry);
    struct span bytes = record_span(fuzzer->pool, entry->record);
    fuzzer->solver->edited = entry->edited;
    if (activity == ACTIVITY_REPLACE && !solver_is_slow(fuzzer->queue, entry))
        bit_claim(fuzzer->pool->studied, hash_span(bytes) % STUDIED_BITS);
    input_set(&fuzzer->solver->base, bytes);
    if (solver_trace_base(fuzzer))
        method(fuzzer);
    if (LLVMFuzzerCustomMutator)
        return;
    if (activity == ACTIVITY_SEARCH && fuzzer_uses(fuzzer, MEAN_SOLVE))
        raise_fields_to_limits(fuzzer);
    if (activity == ACTIVITY_SEARCH && fuzzer_uses(fuzzer, MEAN_FRAGMENTS) &&
        !solver_is_slow(fuzzer->queue, entry) && solver_is_due(fuzzer->solver, hash_span(bytes), 2))
        splice_with_queue(fuzzer, bytes);
    if (trace_padded(fuzzer, bytes))
        method(fuzzer);
    for (int i = 0; i < 2 && activity == ACTIVITY_REPLACE && fuzzer_uses(fuzzer, MEAN_REPAIR); i++)
        if (trace_extended(fuzzer, bytes))
            method(fuzzer);
}

static bool is_enabled(const struct fuzzer *fuzzer, enum activity activity) {
    if (activity == ACTIVITY_FUZZ)
        return true;
    return fuzzer->queue->count > 0 && (activity == ACTIVITY_REPLACE || !LLVMFuzzerCustomMutator);
}

/* Each activity has a minimum share, and the rest of the time is divided by recent yield. */
static double share_of(const struct fuzzer *fuzzer, enum activity activity) {
    const struct solver *solver = fuzzer->solver;
    if (solver_is_busy(fuzzer))
        return activity == ACTIVITY_REPLACE ? 0.8 : 0.1;
    double yields[ACTIVITY_COUNT], total = 0;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        yields[i] =
            (solver->activities[i].recent_gain + 0.5) / (solver->activities[i].recent_ticks + 1e7);
        total += yields[i];
    }
    const double floor = 0.15;
    return floor + (1 - ACTIVITY_COUNT * floor) * yields[activity] / total;
}

void solver_step(struct fuzzer *fuzzer) {
    struct solver *solver = fuzzer->solver;
    if (fuzzer->coverage.focus)
        mark_focus(fuzzer);
    enum activity activity = ACTIVITY_FUZZ;
    for (enum activity other = ACTIVITY_COUNT; other-- > 0;)
        if (is_enabled(fuzzer, other) &&
            solver->activities[other].virtual_time <= solver->activities[activity].virtual_time)
            activity = other;
    /* Charged in advance, or a step that crashes this child would be chosen for ever. */
    solver->activities[activity].virtual_time += BATCH_TICKS * 10.0;
    uint64_t start = fuzzer->ticks;
    solver->gain = 0;
    tracer.values = fuzzer_uses(fuzzer, MEAN_VALUES) && !solver_is_busy(fuzzer);
    struct span crash;
    solver->base_crashes =
        activity == ACTIVITY_REPLACE && !solver_is_busy(fuzzer) && next_crash(fuzzer, &crash);
    if (activity == ACTIVITY_FUZZ)
        solver->gain = havoc_batch(fuzzer, true);
    else if (solver->base_crashes)
        analyse_crash(fuzzer, crash);
    else
        analyse_entry(fuzzer, activity);
    tracer.wanted_mode = TRACE_OFF;
    fuzzer->watched = NULL;
    double ticks = (double)(fuzzer->ticks - start), decay = 2e9 / (2e9 + ticks);
    /* An analysis that had nothing to do is charged a whole batch, so it is chosen rarely. */
    solver->activities[activity].virtual_time +=
        (ticks > BATCH_TICKS ? ticks : BATCH_TICKS) / share_of(fuzzer, activity) -
        BATCH_TICKS * 10.0;
    solver->activities[activity].recent_ticks += ticks;
    solver->activities[activity].recent_gain += solver->gain;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        solver->activities[i].recent_ticks *= decay;
        solver->activities[i].recent_gain *= decay;
    }
}
