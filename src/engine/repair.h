/* Keeps checksums and exact lengths right. Only the input is changed, never the target. */
#ifndef FUZZGATE_ENGINE_REPAIR_H
#define FUZZGATE_ENGINE_REPAIR_H

#include "engine/execute.h"
#include "engine/solver.h"

/* Runs `input` traced. While it fails a known checksum, it mends the field and runs it again.
 * Adds MEAN_REPAIR to `means` if it did. */
enum outcome execute_repaired(struct worker *worker, struct input *input, uint32_t *means);

/* `before` was equal for the solver's base, and is `after` for its candidate, which differs at
 * `changed`. If writing one operand over the other in the input makes it equal again, the site is a
 * checksum from now on. */
bool repair_learn(struct worker *worker, const struct compare *before, struct compare after,
                  size_t changed);

/* balance.c: `compare` is of a sum with a constant, and has come out unequal. */
bool balance_learn(struct worker *worker, struct compare compare, size_t changed,
                   struct checksum *checksum);
bool balance_restore(struct worker *worker, const struct checksum *checksum, struct compare compare,
                     struct input *input, enum outcome *outcome);

/* The compare at the same site and occurrence in `log`; NULL if there is none. */
const struct compare *log_find(const struct trace_log *log, const struct compare *like);

#endif
