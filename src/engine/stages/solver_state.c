#include "engine/stages/solver_state.h"

#include "engine/hooks.h"

enum { VALUES_PER_SITE = 256, MAX_RESTARTS = 4 };

struct solver *solver_create(struct fuzzer *fuzzer, struct region *region) {
    struct solver *solver = region_take(region, sizeof *solver);
    solver->base = take_input(region, fuzzer->settings.max_len);
    solver->candidate = take_input(region, fuzzer->settings.max_len);
    tracer.memory = &solver->memory;
    tracer.log = &solver->log;
    tracer.progress = fuzzer_uses(fuzzer, MEAN_PROGRESS);
    tracer.values_per_site = VALUES_PER_SITE * (fuzzer->settings.favour_values ? 8 : 1);
    return solver;
}

uint64_t typical_ticks(const struct queue *queue) {
    uint64_t quickest = UINT32_MAX;
    for (uint32_t i = 0; i < smaller(queue->count, 8); i++)
        quickest = smaller(quickest, queue->entries[i].ticks);
    return quickest;
}

bool solver_is_slow(const struct queue *queue, const struct entry *entry) {
    return entry->ticks > BATCH_TICKS + 32 * typical_ticks(queue);
}

static bool is_important(enum record_kind kind) {
    return kind != RECORD_COUNT && kind != RECORD_STEP;
}

static void push(struct backlog *backlog, uint32_t entry) {
    backlog->entries[++backlog->top % BACKLOG_ENTRIES] = entry;
    backlog->count += backlog->count < BACKLOG_ENTRIES;
}

void solver_enqueue(struct fuzzer *fuzzer) {
    struct solver *solver = fuzzer->solver;
    uint32_t entry = fuzzer->queue->count - 1;
    enum record_kind kind = fuzzer->queue->entries[entry].record.kind;
    bool slow = solver_is_slow(fuzzer->queue, &fuzzer->queue->entries[entry]);
    struct span bytes = record_span(fuzzer->pool, fuzzer->queue->entries[entry].record);
    bool important = is_important(kind) && !slow;
    if (important && (kind == RECORD_SEED || kind == RECORD_CORPUS))
        important = !bit_test(fuzzer->pool->studied, hash_span(bytes) % STUDIED_BITS);
    for (size_t i = 0; i < ACTIVITY_FUZZ; i++)
        push(&solver->backlogs[i][!important], entry);
}

void solver_restart(struct fuzzer *fuzzer, uint16_t site) {
    struct solver *solver = fuzzer->solver;
    if (solver->restarts == MAX_RESTARTS || !bit_claim(solver->restarted, site))
        return;
    solver->restarts++;
    memset(solver->visits, 0, sizeof solver->visits);
    for (uint32_t i = 0; i < fuzzer->queue->count; i++)
        if (is_important(fuzzer->queue->entries[i].record.kind))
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

void solver_share_word(struct fuzzer *fuzzer, struct span word) {
    struct mutation_sources *sources = &fuzzer->sources;
    if (LLVMFuzzerCustomMutator &&
        words_add(word.size == 1 ? sources->compared_bytes : sources->operands, word))
        fuzzer_publish(fuzzer, word, &(struct record){.kind = RECORD_WORD});
}
