#include "engine/solver.h"

#include "engine/havoc.h"
#include "engine/hooks.h"
#include "engine/keep.h"
#include "engine/repair.h"

enum { VALUES_PER_SITE = 256, PADDING_BYTES = 48 };

struct solver *solver_create(struct worker *worker, struct region *region) {
    struct solver *solver = region_take(region, sizeof *solver);
    size_t capacity = worker->settings.max_len;
    solver->base = (struct input){.data = region_take(region, capacity), .capacity = capacity};
    solver->candidate = (struct input){.data = region_take(region, capacity), .capacity = capacity};
    tracer.memory = &solver->memory;
    tracer.log = &solver->log;
    tracer.progress = worker_uses(worker, MEAN_PROGRESS);
    tracer.values = worker_uses(worker, MEAN_VALUES);
    tracer.values_per_site = VALUES_PER_SITE * (worker->settings.favour_values ? 8 : 1);
    return solver;
}

void solver_enlist(struct solver *solver, uint32_t entry, enum record_kind kind) {
    bool notable = kind != RECORD_COUNT && kind != RECORD_STEP;
    for (size_t i = 0; i < ACTIVITY_FUZZ; i++) {
        struct backlog *backlog = &solver->backlogs[i][!notable];
        backlog->entries[++backlog->top % BACKLOG_ENTRIES] = entry;
        backlog->count += backlog->count < BACKLOG_ENTRIES;
    }
}

bool solver_is_due(struct solver *solver, uint64_t key, uint16_t eager_visits) {
    uint16_t *visits = &solver->visits[key % VISIT_COUNTERS];
    *visits = *visits == UINT16_MAX ? UINT16_MAX / 2 + 1 : *visits + 1;
    unsigned rounds = (unsigned)*visits / eager_visits;
    return rounds == 0 || (*visits % eager_visits == 0 && (rounds & (rounds - 1)) == 0);
}

float solver_try(struct worker *worker, uint32_t means) {
    struct solver *solver = worker->solver;
    enum outcome outcome = execute_repaired(worker, &solver->candidate, &means);
    float gain = outcome == OUTCOME_RAN ? keep_if_novel(worker, input_span(&solver->candidate),
                                                        input_span(&solver->base))
                                        : 0;
    count_execution(worker, outcome, means, gain);
    solver->gain += gain;
    return gain;
}

bool solver_trace_base(struct worker *worker) {
    struct solver *solver = worker->solver;
    uint32_t means = 0;
    tracer.wanted_mode = TRACE_ALL;
    if (execute_repaired(worker, &solver->base, &means) == OUTCOME_DIED)
        return false;
    struct trace_log *log = &solver->log, *copy = &solver->base_log;
    copy->count = log->count;
    copy->text_count = log->text_count;
    memcpy(copy->compares, log->compares, log->count * sizeof *log->compares);
    memcpy(copy->texts, log->texts, log->text_count * sizeof *log->texts);
    solver->gain += keep_if_novel(worker, input_span(&solver->base), (struct span){0});
    return true;
}

/* Mostly the newest notable entry; when none is waiting, any that the queue favours. */
static const struct entry *next_entry(struct worker *worker, enum activity activity) {
    struct backlog *backlogs = worker->solver->backlogs[activity];
    struct backlog *backlog = backlogs[0].count ? &backlogs[0] : &backlogs[1];
    if (backlog->count == 0 || (backlog != backlogs && rng_one_in(worker->material.rng, 4)))
        return queue_pick(worker->queue, &worker->coverage, worker->material.rng);
    backlog->count--;
    return &worker->queue->entries[backlog->entries[backlog->top-- % BACKLOG_ENTRIES]];
}

/* Kept inputs are trimmed, so what the target would read next is missing. Random bytes there give
 * its compares operands that are easy to find again. */
static bool pad_base(struct worker *worker) {
    struct input *base = &worker->solver->base;
    struct rng *rng = worker->material.rng;
    size_t count = smaller(rng_length(rng, PADDING_BYTES) + 7, base->capacity - base->size);
    bool letters = rng_one_in(rng, 3);
    uint8_t *gap = input_open(base, base->size, 0, count);
    for (size_t i = 0; i < count; i++)
        gap[i] = (uint8_t)(letters ? 'a' + rng_below(rng, 26) : rng_next(rng));
    return count > 0;
}

static void study(struct worker *worker, enum activity activity) {
    void (*method)(struct worker *) =
        activity == ACTIVITY_REPLACE ? replace_operands : search_compares;
    struct span bytes = entry_bytes(worker->pool, next_entry(worker, activity));
    input_set(&worker->solver->base, bytes);
    if (solver_trace_base(worker))
        method(worker);
    input_set(&worker->solver->base, bytes);
    if (!LLVMFuzzerCustomMutator && pad_base(worker) && solver_trace_base(worker))
        method(worker);
}

static bool is_enabled(const struct worker *worker, enum activity activity) {
    if (activity == ACTIVITY_FUZZ)
        return true;
    return worker->queue->count > 0 && (activity == ACTIVITY_REPLACE || !LLVMFuzzerCustomMutator);
}

/* Each activity has a floor, and the rest of the time goes by recent yield. */
static double share_of(const struct solver *solver, enum activity activity) {
    double yields[ACTIVITY_COUNT], total = 0;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        yields[i] =
            (solver->activities[i].recent_gain + 0.5) / (solver->activities[i].recent_ticks + 1e7);
        total += yields[i];
    }
    const double floor = 0.15;
    return floor + (1 - ACTIVITY_COUNT * floor) * yields[activity] / total;
}

void solver_step(struct worker *worker) {
    struct solver *solver = worker->solver;
    enum activity activity = ACTIVITY_FUZZ;
    for (enum activity other = 0; other < ACTIVITY_COUNT; other++)
        if (is_enabled(worker, other) &&
            solver->activities[other].virtual_time <= solver->activities[activity].virtual_time)
            activity = other;
    /* Charged in advance: a step that kills this child must not be chosen for ever. */
    solver->activities[activity].virtual_time += BATCH_TICKS * 10.0;
    uint64_t start = worker->ticks;
    solver->gain = 0;
    if (activity == ACTIVITY_FUZZ)
        solver->gain = havoc_batch(worker, true);
    else
        study(worker, activity);
    tracer.wanted_mode = TRACE_OFF;
    double ticks = (double)(worker->ticks - start), fading = 2e9 / (2e9 + ticks);
    solver->activities[activity].virtual_time +=
        ticks / share_of(solver, activity) - BATCH_TICKS * 10.0;
    solver->activities[activity].recent_ticks += ticks;
    solver->activities[activity].recent_gain += solver->gain;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        solver->activities[i].recent_ticks *= fading;
        solver->activities[i].recent_gain *= fading;
    }
}
