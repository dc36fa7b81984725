/* Detects and repairs checksums and exact lengths. It changes the input, never the target. */
#pragma once

#include "engine/runtime/executor.h"
#include "engine/stages/solver_state.h"

/* Runs `input` traced. While it fails a known checksum, patches the field and runs it again. Adds
 * MEAN_REPAIR to `means` if it did. */
enum outcome execute_repaired(struct fuzzer *fuzzer, struct input *input, uint32_t *means);

/* `before` was equal for the solver's base, and is `after` for its candidate, which differs at
 * `changed`. If writing one operand over the other in the input makes it equal again, the site is a
 * checksum from now on. */
bool checksum_learn(struct fuzzer *fuzzer, const struct compare *before, struct compare after,
                    size_t changed);
