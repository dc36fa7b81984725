/* Divides a worker's core between its builds, in time slices. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* The empty input, and then one step of fuzzing. */
enum { FIRST_OWN_STEPS = 2 };

/* Yields the core if this build's slice is over, and returns once it may run. */
void time_slice_wait(struct fuzzer *fuzzer);

/* Tells the supervisor that this build has run every kept input, and waits for a command. */
void time_slice_finish_drain(struct fuzzer *fuzzer);

/* Call before each execution. */
static inline void time_slice_check(struct fuzzer *fuzzer) {
    const struct persistent_state *state = fuzzer->state;
    if (UNLIKELY(state->slice_ticks >= state->slice_limit || fuzzer->settings.counted ||
                 atomic_load_explicit(&fuzzer->shared->command, memory_order_relaxed) !=
                     COMMAND_RUN))
        time_slice_wait(fuzzer);
    if (UNLIKELY(fuzzer->settings.counted) && fuzzer->shared->executions_left)
        fuzzer->shared->executions_left--;
}
