/* Longer forms of a kept input, for the solver to study. */
#include "engine/keep.h"
#include "engine/solver.h"

enum { PADDING_BYTES = 48, MAX_JOINS = 24 };

/* Kept inputs are trimmed, so what the target would read next is missing. Random bytes there give
 * its compares operands that are easy to find again. */
static bool pad_base(struct worker *worker, size_t zeros) {
    struct input *base = &worker->solver->base;
    struct rng *rng = worker->material.rng;
    size_t count = smaller(rng_length(rng, PADDING_BYTES) + 7, base->capacity - base->size);
    bool letters = rng_one_in(rng, 3);
    /* More of the same is what a reader of encoded or repeated data accepts. */
    size_t period =
        base->size && !zeros && rng_one_in(rng, 3) ? 1 + rng_below(rng, smaller(base->size, 4)) : 0;
    uint8_t *gap = input_open(base, base->size, 0, count);
    for (size_t i = 0; i < count; i++)
        gap[i] = (uint8_t)(period      ? *(gap + i - period)
                           : i < zeros ? 0
                           : letters   ? 'a' + rng_below(rng, 26)
                                       : rng_next(rng));
    return count > 0;
}

/* Many readers take the end of the input for zeros, so its last field may be cut short. */
bool trace_padded(struct worker *worker, struct span bytes) {
    size_t compares = worker->solver->base_log.count;
    for (size_t zeros = 0;; zeros = 2 * zeros + 1) {
        input_set(&worker->solver->base, bytes);
        if (!pad_base(worker, zeros) || !solver_trace_base(worker))
            return false;
        if (worker->solver->base_log.count >= compares || zeros == 3)
            return true;
    }
}

bool trace_extended(struct worker *worker, struct span bytes) {
    struct input *base = &worker->solver->base;
    struct rng *rng = worker->material.rng;
    uint8_t record[2 + PADDING_BYTES];
    for (size_t i = 0; i < sizeof record; i++)
        record[i] = (uint8_t)rng_next(rng);
    record[1] = (uint8_t)(rng_length(rng, PADDING_BYTES / 2) - 1);
    input_set(base, bytes);
    size_t size = base->size;
    base->keep_lengths = rng;
    input_replace(base, size, 0, (struct span){record, 2U + record[1]});
    base->keep_lengths = NULL;
    return memcmp(base->data, bytes.data, size) != 0 && solver_trace_base(worker);
}

/* One record may set up what another uses, and neither alone shows that. */
void join_with_others(struct worker *worker, struct span bytes) {
    struct solver *solver = worker->solver;
    const struct queue *queue = worker->queue;
    uint32_t count = queue->count, first = (uint32_t)rng_below(worker->material.rng, count);
    tracer.wanted_mode = TRACE_FEEDBACK;
    for (uint32_t i = 0, joined = 0; i < count && joined < MAX_JOINS; i++) {
        const struct entry *other = &queue->entries[(first + i) % count];
        if (other->record.kind != RECORD_EDGE || solver_is_slow(queue, other))
            continue;
        joined++;
        input_set(&solver->candidate, bytes);
        if (input_replace(&solver->candidate, solver->candidate.size, 0,
                          entry_bytes(worker->pool, other)))
            solver_try(worker, MEAN_BIT(MEAN_FRAGMENTS));
    }
}
