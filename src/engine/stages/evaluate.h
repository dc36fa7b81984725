/* Decides whether an input is interesting, then calibrates, trims, queues and shares it. */
#pragma once

#include "engine/runtime/executor.h"

/* Call after `execute` of a generated input. If it showed something new, it is trimmed and kept.
 * Returns its gain, from 0 for nothing to 1 for a new edge. `parent` may be empty. */
float evaluate_last(struct fuzzer *fuzzer, struct span input, struct span parent);

/* Runs and evaluates an input that `means` made. Returns its gain. */
float evaluate_input(struct fuzzer *fuzzer, struct span input, uint32_t means);

/* Adds an execution to the statistics of each of `means`. */
static inline void count_execution(struct fuzzer *fuzzer, enum outcome outcome, uint32_t means,
                                   float gain) {
    struct server_state *build = fuzzer->build;
    build->fuzzed++;
    build->accepted += outcome != OUTCOME_REJECTED;
    for (; means; means &= means - 1) {
        build->mean_executions[__builtin_ctz(means)]++;
        build->mean_kept[__builtin_ctz(means)] += gain > 0;
    }
}

/* Runs a record that this build did not add, and queues it if it is interesting here. One that
 * is not `trusted` and takes no new edge is redundant: it gets no priority, and false is returned.
 */
bool evaluate_import(struct fuzzer *fuzzer, struct record record, bool trusted);

/* Cuts a copy of the entry down to what takes one of the edges that it owns, and keeps the copy if
 * it is much smaller. Sets `is_shrunk` once that fails. */
void evaluate_shrink(struct fuzzer *fuzzer, struct entry *entry);
