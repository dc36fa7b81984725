/* Decides which inputs are worth keeping, and shares them through the pool. */
#ifndef FUZZGATE_ENGINE_KEEP_H
#define FUZZGATE_ENGINE_KEEP_H

#include "engine/execute.h"

/* Adds a record to the pool. False when that is full. */
bool publish(struct worker *worker, struct span bytes, enum record_kind kind);

/* Call after `execute` of an input that the engine made. If it showed something new, it is trimmed
 * and kept. Returns what it was worth: 0 for nothing, 1 for a new edge. `parent` may be empty. */
float keep_if_novel(struct worker *worker, struct span input, struct span parent);

/* Runs an input that `means` made, and does all that follows from it. */
float attempt(struct worker *worker, struct span input, uint32_t means);

/* Adds an execution to the figures of each of `means`. */
static inline void count_execution(struct worker *worker, enum outcome outcome, uint32_t means,
                                   float gain) {
    struct member *self = worker->self;
    self->fuzzed++;
    self->accepted += outcome != OUTCOME_REJECTED;
    for (; means; means &= means - 1) {
        self->mean_executions[__builtin_ctz(means)]++;
        self->mean_kept[__builtin_ctz(means)] += gain > 0;
    }
}

/* Runs a record that this member did not make, and queues it if it is of use here. */
void adopt(struct worker *worker, struct record record);

#endif
