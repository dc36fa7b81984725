#include "engine/stages/havoc.h"

#include "engine/feedback/cmp_trace.h"
#include "engine/hooks.h"
#include "engine/runtime/heap.h"
#include "engine/runtime/slow_inputs.h"
#include "engine/stages/checksums.h"
#include "engine/stages/evaluate.h"
#include "engine/stages/handoff.h"

enum {
    SAMPLE_EVERY = 128,
    CROSS_OVER_ONE_IN = 8,
    SHRINK_MIN_BYTES = 256,
    SHRINK_TIME_PARTS = 4,
    UNRELATED_HANDOFF_EVERY = 64, /* of the mutants that miss changed code which others reach */
};

static struct fuzzer *mutating_fuzzer;

void havoc_set_fuzzer(struct fuzzer *fuzzer) {
    mutating_fuzzer = fuzzer;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    struct input input = {.data = data, .size = smaller(size, max_size), .capacity = max_size};
    if (mutating_fuzzer)
        mutator_apply(mutating_fuzzer->mutator, &mutating_fuzzer->sources,
                      mutating_fuzzer->settings.disabled_means, &input);
    if (__msan_unpoison)
        __msan_unpoison(data, input.size);
    return input.size;
}

/* False if the harness leaves this mutation to the engine. */
static bool mutate_by_harness(struct fuzzer *fuzzer, struct span parent, struct input *input) {
    struct rng *rng = fuzzer->sources.rng;
    unsigned seed = (unsigned)rng_next(rng);
    bool crosses =
        LLVMFuzzerCustomCrossOver && fuzzer->queue->count && rng_one_in(rng, CROSS_OVER_ONE_IN);
    size_t size;
    if (!crosses && !LLVMFuzzerCustomMutator)
        return false;
    heap_start_exemption(); /* no input could reproduce a leak of the mutator */
    if (crosses) {
        const struct entry *mate = &fuzzer->queue->entries[rng_below(rng, fuzzer->queue->count)];
        struct span other = record_span(fuzzer->pool, mate->record);
        size = LLVMFuzzerCustomCrossOver(parent.data, parent.size, other.data, other.size,
                                         input->data, input->capacity, seed);
    } else {
        size = LLVMFuzzerCustomMutator(input->data, input->size, input->capacity, seed);
        for (int more = 0; more < 3 && size <= input->capacity && rng_one_in(rng, 2); more++)
            size = LLVMFuzzerCustomMutator(input->data, size, input->capacity,
                                           (unsigned)rng_next(rng));
    }
    heap_end_exemption();
    input->size = smaller(size, input->capacity);
    counters_clear(&fuzzer->coverage.counters); /* the harness's mutator is instrumented too */
    return true;
}

static float try_mutant(struct fuzzer *fuzzer, struct span parent, bool traced) {
    struct input *input = &fuzzer->input;
    input_set(input, parent);
    uint32_t kinds = 0, means = 0;
    if (!UNLIKELY(LLVMFuzzerCustomMutator || LLVMFuzzerCustomCrossOver) ||
        !mutate_by_harness(fuzzer, parent, input))
        kinds = mutator_apply(fuzzer->mutator, &fuzzer->sources, fuzzer->settings.disabled_means,
                              input);
    enum outcome outcome;
    bool relevant = true;
    if (traced) {
        outcome = execute_repaired(fuzzer, input, &means);
        if (tracer.novelty)
            means |= MEAN_BIT(tracer.novel_mean);
    } else {
        outcome = execute_start(fuzzer, input_span(input));
        if (UNLIKELY(fuzzer->build->executions % SAMPLE_EVERY == 0))
            coverage_sample(&fuzzer->coverage);
        if (UNLIKELY(fuzzer->coverage.focus))
            relevant = fuzzer->build->executions % UNRELATED_HANDOFF_EVERY == 0 ||
                       focus_is_hit(fuzzer->coverage.focus, &fuzzer->coverage.counters);
        execute_finish(fuzzer);
    }
    uint64_t cost = fuzzer->cost;
    /* The input of a known crash may have shown only an earlier fault under the sanitizers. */
    relevant &= outcome != OUTCOME_CRASHED || fuzzer->shared->keep_going;
    if (fuzzer->roles == ROLE_EXPLORE && relevant && !slow_inputs_was_excess(fuzzer))
        handoff_offer(fuzzer, input_span(input));
    float gain = outcome == OUTCOME_RAN && UNLIKELY(fuzzer->scan.novel_count || traced)
                     ? evaluate_last(fuzzer, input_span(input), parent)
                     : 0;
    means |=
        kinds ? mutator_record_result(fuzzer->mutator, kinds, cost, gain) : MEAN_BIT(MEAN_MUTATE);
    count_execution(fuzzer, outcome, means, gain);
    return gain;
}

/* Seeds are never trimmed, and a large one is slow to run and has few bytes that matter. */
static void shrink_if_large(struct fuzzer *fuzzer, struct entry *entry) {
    struct persistent_state *state = fuzzer->state;
    if (entry->record.size < SHRINK_MIN_BYTES || entry->is_shrunk || entry->rarity == 0 ||
        (entry->record.kind != RECORD_SEED && entry->record.kind != RECORD_CORPUS) ||
        !(fuzzer->roles & ROLE_EXPLORE) || LLVMFuzzerCustomMutator ||
        state->shrink_ticks * SHRINK_TIME_PARTS > state->own_ticks)
        return;
    uint64_t start = fuzzer->ticks;
    evaluate_shrink(fuzzer, entry);
    state->shrink_ticks += fuzzer->ticks - start;
}

float havoc_batch(struct fuzzer *fuzzer, bool traced) {
    struct entry nothing = {0};
    struct entry *entry = fuzzer->queue->count
                              ? queue_pick(fuzzer->queue, &fuzzer->coverage, fuzzer->sources.rng)
                              : &nothing;
    struct span parent = record_span(fuzzer->pool, entry->record);
    shrink_if_large(fuzzer, entry);
    fuzzer->sources.edited = entry->edited;
    uint64_t start = fuzzer->ticks;
    float gain = 0;
    /* Charged in advance, because a mutant that crashes this child never returns here. */
    const float deposit = 8;
    entry->spent += deposit;
    tracer.wanted_mode = traced ? TRACE_FEEDBACK : TRACE_OFF;
    slow_inputs_watch(fuzzer, entry);
    do
        gain += try_mutant(fuzzer, parent, traced);
    while (fuzzer->ticks - start < BATCH_TICKS);
    tracer.wanted_mode = TRACE_OFF;
    fuzzer->watched = NULL;
    entry->spent -= deposit;
    queue_charge(entry, fuzzer->ticks - start, gain >= 1);
    return gain;
}
