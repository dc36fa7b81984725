#include "engine/solver.h"

#include "engine/havoc.h"
#include "engine/hooks.h"
#include "engine/keep.h"
#include "engine/repair.h"

enum {
    VALUES_PER_SITE = 256,

    MAX_FRESH_STARTS = 4,

    /* A study gets the most of these, so that one slow input cannot take the solver's time. */
    STUDY_MIN_TICKS = 15000000,
    STUDY_MIN_EXECUTIONS = 1500,
    STUDY_TIME_PARTS = 24,
};

struct solver *solver_create(struct worker *worker, struct region *region) {
    struct solver *solver = region_take(region, sizeof *solver);
    size_t capacity = worker->settings.max_len;
    solver->base = (struct input){.data = region_take(region, capacity), .capacity = capacity};
    solver->candidate = (struct input){.data = region_take(region, capacity), .capacity = capacity};
    tracer.memory = &solver->memory;
    tracer.log = &solver->log;
    tracer.progress = worker_uses(worker, MEAN_PROGRESS);
    tracer.values_per_site = VALUES_PER_SITE * (worker->settings.favour_values ? 8 : 1);
    return solver;
}

/* Tells a slow target from a slow input. */
static uint64_t usual_ticks(const struct queue *queue) {
    uint64_t quickest = UINT32_MAX;
    for (uint32_t i = 0; i < smaller(queue->count, 8); i++)
        quickest = smaller(quickest, queue->entries[i].ticks);
    return quickest;
}

bool solver_is_slow(const struct queue *queue, const struct entry *entry) {
    return entry->ticks > BATCH_TICKS + 32 * usual_ticks(queue);
}

static bool is_notable(enum record_kind kind) {
    return kind != RECORD_COUNT && kind != RECORD_STEP;
}

static void push(struct backlog *backlog, uint32_t entry) {
    backlog->entries[++backlog->top % BACKLOG_ENTRIES] = entry;
    backlog->count += backlog->count < BACKLOG_ENTRIES;
}

void solver_enlist(struct worker *worker) {
    struct solver *solver = worker->solver;
    uint32_t entry = worker->queue->count - 1;
    enum record_kind kind = worker->queue->entries[entry].record.kind;
    bool slow = solver_is_slow(worker->queue, &worker->queue->entries[entry]);
    bool notable = is_notable(kind) && !slow;
    for (size_t i = 0; i < ACTIVITY_FUZZ; i++)
        push(&solver->backlogs[i][!notable], entry);
}

void solver_start_over(struct worker *worker, uint16_t site) {
    struct solver *solver = worker->solver;
    if (solver->fresh_starts == MAX_FRESH_STARTS || !bit_claim(solver->started_over, site))
        return;
    solver->fresh_starts++;
    memset(solver->visits, 0, sizeof solver->visits);
    for (uint32_t i = 0; i < worker->queue->count; i++)
        if (is_notable(worker->queue->entries[i].record.kind))
            push(&solver->backlogs[ACTIVITY_REPLACE][0], i);
}

bool solver_is_due(struct solver *solver, uint64_t key, uint16_t eager_visits) {
    uint16_t *visits = &solver->visits[key % VISIT_COUNTERS];
    *visits = *visits == UINT16_MAX ? UINT16_MAX / 2 + 1 : *visits + 1;
    unsigned rounds = (unsigned)*visits / eager_visits;
    return rounds == 0 || (*visits % eager_visits == 0 && (rounds & (rounds - 1)) == 0);
}

bool solver_is_due_for(struct solver *solver, uint64_t key, uint16_t eager_visits,
                       uint64_t operand) {
    return solver_is_due(solver, key, eager_visits) ||
           (solver->visits[mix(key, operand) % VISIT_COUNTERS]++ == 0 &&
            solver_is_due(solver, ~key, 8 * eager_visits));
}

void solver_harvest(struct worker *worker, struct span word) {
    struct material *material = &worker->material;
    if (LLVMFuzzerCustomMutator &&
        words_add(word.size == 1 ? material->alphabet : material->operands, word))
        publish(worker, word, RECORD_WORD);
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
    bool died = execute_repaired(worker, &solver->base, &means) == OUTCOME_DIED;
    if (died && !solver->of_death)
        return false;
    tracer.usual_events = tracer.events;
    struct trace_log *log = &solver->log, *copy = &solver->base_log;
    copy->count = log->count;
    copy->text_count = log->text_count;
    memcpy(copy->compares, log->compares, log->count * sizeof *log->compares);
    memcpy(copy->texts, log->texts, log->text_count * sizeof *log->texts);
    if (!died)
        solver->gain += keep_if_novel(worker, input_span(&solver->base), (struct span){0});
    uint64_t allowed =
        larger(larger(STUDY_MIN_TICKS, STUDY_MIN_EXECUTIONS * usual_ticks(worker->queue)),
               worker->state->all_ticks / STUDY_TIME_PARTS);
    solver->deadline = worker->ticks + (solver_is_busy(worker) ? allowed / 4 : allowed);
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

static bool next_suspect(struct worker *worker, struct span *bytes) {
    struct solver *solver = worker->solver;
    struct record record;
    while (worker->state->caught.known && pool_get(worker->pool, solver->next_suspect, &record)) {
        solver->next_suspect++;
        *bytes = (struct span){worker->pool->data + record.offset, record.size};
        if (record.kind == RECORD_SUSPECT)
            return true;
    }
    return false;
}

/* Such an input is never kept, yet the compares on its way may guard another defect. */
static void study_death(struct worker *worker, struct span bytes) {
    input_set(&worker->solver->base, bytes);
    if (solver_trace_base(worker))
        replace_operands(worker);
    if (!LLVMFuzzerCustomMutator && trace_padded(worker, bytes))
        replace_operands(worker);
}

static void study(struct worker *worker, enum activity activity) {
    void (*method)(struct worker *) =
        activity == ACTIVITY_REPLACE ? replace_operands : search_compares;
    const struct entry *entry = next_entry(worker, activity);
    struct span bytes = entry_bytes(worker->pool, entry);
    input_set(&worker->solver->base, bytes);
    if (solver_trace_base(worker))
        method(worker);
    if (LLVMFuzzerCustomMutator)
        return;
    if (activity == ACTIVITY_SEARCH && worker_uses(worker, MEAN_SOLVE))
        reach_limits(worker);
    if (activity == ACTIVITY_SEARCH && worker_uses(worker, MEAN_FRAGMENTS) &&
        !solver_is_slow(worker->queue, entry) && solver_is_due(worker->solver, hash_span(bytes), 2))
        join_with_others(worker, bytes);
    if (trace_padded(worker, bytes))
        method(worker);
    for (int i = 0; i < 2 && activity == ACTIVITY_REPLACE && worker_uses(worker, MEAN_REPAIR); i++)
        if (trace_extended(worker, bytes))
            method(worker);
}

static bool is_enabled(const struct worker *worker, enum activity activity) {
    if (activity == ACTIVITY_FUZZ)
        return true;
    return worker->queue->count > 0 && (activity == ACTIVITY_REPLACE || !LLVMFuzzerCustomMutator);
}

/* Each activity has a floor, and the rest of the time goes by recent yield. */
static double share_of(const struct worker *worker, enum activity activity) {
    const struct solver *solver = worker->solver;
    if (solver_is_busy(worker))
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

void solver_step(struct worker *worker) {
    struct solver *solver = worker->solver;
    enum activity activity = ACTIVITY_FUZZ;
    for (enum activity other = ACTIVITY_COUNT; other-- > 0;)
        if (is_enabled(worker, other) &&
            solver->activities[other].virtual_time <= solver->activities[activity].virtual_time)
            activity = other;
    /* Charged in advance: a step that kills this child must not be chosen for ever. */
    solver->activities[activity].virtual_time += BATCH_TICKS * 10.0;
    uint64_t start = worker->ticks;
    solver->gain = 0;
    tracer.values = worker_uses(worker, MEAN_VALUES) && !solver_is_busy(worker);
    struct span suspect;
    solver->of_death =
        activity == ACTIVITY_REPLACE && !solver_is_busy(worker) && next_suspect(worker, &suspect);
    if (activity == ACTIVITY_FUZZ)
        solver->gain = havoc_batch(worker, true);
    else if (solver->of_death)
        study_death(worker, suspect);
    else
        study(worker, activity);
    tracer.wanted_mode = TRACE_OFF;
    double ticks = (double)(worker->ticks - start), fading = 2e9 / (2e9 + ticks);
    /* A study that had nothing to do is charged a whole batch, and so comes up rarely. */
    solver->activities[activity].virtual_time +=
        (ticks > BATCH_TICKS ? ticks : BATCH_TICKS) / share_of(worker, activity) -
        BATCH_TICKS * 10.0;
    solver->activities[activity].recent_ticks += ticks;
    solver->activities[activity].recent_gain += solver->gain;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        solver->activities[i].recent_ticks *= fading;
        solver->activities[i].recent_gain *= fading;
    }
}
