#include "engine/havoc.h"

#include "engine/handoff.h"
#include "engine/hooks.h"
#include "engine/keep.h"
#include "engine/repair.h"
#include "engine/trace.h"

enum { SAMPLE_EVERY = 128, CROSS_OVER_ONE_IN = 8 };

static struct worker *served;

void havoc_serve(struct worker *worker) {
    served = worker;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    struct input input = {.data = data, .size = smaller(size, max_size), .capacity = max_size};
    if (served)
        mutator_apply(served->mutator, &served->material, served->settings.disabled_means, &input);
    if (__msan_unpoison)
        __msan_unpoison(data, input.size);
    return input.size;
}

/* False if the harness leaves this mutation to the engine. */
static bool mutate_by_harness(struct worker *worker, struct span parent, struct input *input) {
    struct rng *rng = worker->material.rng;
    unsigned seed = (unsigned)rng_next(rng);
    size_t size;
    if (LLVMFuzzerCustomCrossOver && worker->queue->count && rng_one_in(rng, CROSS_OVER_ONE_IN)) {
        const struct entry *mate = &worker->queue->entries[rng_below(rng, worker->queue->count)];
        struct span other = entry_bytes(worker->pool, mate);
        size = LLVMFuzzerCustomCrossOver(parent.data, parent.size, other.data, other.size,
                                         input->data, input->capacity, seed);
    } else if (LLVMFuzzerCustomMutator) {
        size = LLVMFuzzerCustomMutator(input->data, input->size, input->capacity, seed);
        for (int more = 0; more < 3 && size <= input->capacity && rng_one_in(rng, 2); more++)
            size = LLVMFuzzerCustomMutator(input->data, size, input->capacity,
                                           (unsigned)rng_next(rng));
    } else {
        return false;
    }
    input->size = smaller(size, input->capacity);
    counters_clear(&worker->coverage.counters); /* the harness's mutator is instrumented too */
    return true;
}

static float try_mutant(struct worker *worker, struct span parent, bool traced) {
    struct input *input = &worker->input;
    input_set(input, parent);
    uint32_t kinds = 0, means = 0;
    if (!UNLIKELY(LLVMFuzzerCustomMutator || LLVMFuzzerCustomCrossOver) ||
        !mutate_by_harness(worker, parent, input))
        kinds = mutator_apply(worker->mutator, &worker->material, worker->settings.disabled_means,
                              input);
    enum outcome outcome;
    if (traced) {
        outcome = execute_repaired(worker, input, &means);
        if (tracer.novelty)
            means |= MEAN_BIT(tracer.novel_mean);
    } else {
        outcome = execute_start(worker, input_span(input));
        if (UNLIKELY(worker->self->executions % SAMPLE_EVERY == 0))
            coverage_sample(&worker->coverage);
        execute_finish(worker);
    }
    uint64_t cost = worker->cost;
    if (worker->roles == ROLE_EXPLORE && outcome != OUTCOME_DIED)
        handoff_offer(worker, input_span(input));
    float gain = outcome == OUTCOME_RAN && UNLIKELY(worker->scan.novel_count || traced)
                     ? keep_if_novel(worker, input_span(input), parent)
                     : 0;
    means |= kinds ? mutator_credit(worker->mutator, kinds, cost, gain) : MEAN_BIT(MEAN_MUTATE);
    count_execution(worker, outcome, means, gain);
    return gain;
}

float havoc_batch(struct worker *worker, bool traced) {
    struct entry nothing = {0};
    struct entry *entry = worker->queue->count
                              ? queue_pick(worker->queue, &worker->coverage, worker->material.rng)
                              : &nothing;
    struct span parent = entry_bytes(worker->pool, entry);
    uint64_t start = worker->ticks;
    float gain = 0;
    /* Charged in advance: a mutant that kills this child does not come back to pay. */
    const float deposit = 8;
    entry->spent += deposit;
    tracer.wanted_mode = traced ? TRACE_FEEDBACK : TRACE_OFF;
    do
        gain += try_mutant(worker, parent, traced);
    while (worker->ticks - start < BATCH_TICKS);
    tracer.wanted_mode = TRACE_OFF;
    entry->spent -= deposit;
    queue_charge(entry, worker->ticks - start, gain >= 1);
    return gain;
}
