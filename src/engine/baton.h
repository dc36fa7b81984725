/* Shares a crew's one core between its members. */
#ifndef FUZZGATE_ENGINE_BATON_H
#define FUZZGATE_ENGINE_BATON_H

#include "engine/worker.h"

/* Passes the baton on if this member's turn is over, and returns once it may run. */
void baton_wait(struct worker *worker);

/* Tells the supervisor that this member has seen every kept input, and waits for what is next. */
void baton_drained(struct worker *worker);

/* Call before each execution. */
static inline void baton_check(struct worker *worker) {
    const struct state *state = worker->state;
    if (UNLIKELY(state->turn_ticks >= state->turn_limit || worker->settings.counted ||
                 atomic_load_explicit(&worker->crew->command, memory_order_relaxed) != COMMAND_RUN))
        baton_wait(worker);
    if (UNLIKELY(worker->settings.counted) && worker->crew->executions_left)
        worker->crew->executions_left--;
}

#endif
