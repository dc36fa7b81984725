/* Runs the solver's base input, or a longer form of it, with its compares traced. */
#pragma once

#include "engine/stages/solver_state.h"

/* Runs the solver's candidate, with its checksums repaired, and keeps it if it is novel. The log
 * is then that of the last execution, which is another input's if something was kept. */
float solver_try(struct fuzzer *fuzzer, uint32_t means);

/* Runs `base`, and fills `base_log`. */
bool solver_trace_base(struct fuzzer *fuzzer);

/* These make a longer form of `bytes` the base, and trace it. The first appends padding. The second
 * appends a record inside the length fields that end with the input, if there are any. */
bool trace_padded(struct fuzzer *fuzzer, struct span bytes);
bool trace_extended(struct fuzzer *fuzzer, struct span bytes);
/* Tries `bytes` with other queue entries appended. */
void splice_with_queue(struct fuzzer *fuzzer, struct span bytes);
