/* The one place where the harness is called. */
#ifndef FUZZGATE_ENGINE_EXECUTE_H
#define FUZZGATE_ENGINE_EXECUTE_H

#include "engine/worker.h"

enum outcome {
    OUTCOME_RAN,
    OUTCOME_REJECTED, /* the harness returned -1 */
    OUTCOME_DIED,     /* in a way that has been reported already */
};

/* Runs `input` and leaves its counters standing. Every call is followed by `execute_finish`. */
enum outcome execute_start(struct worker *worker, struct span input);

/* Clears the counters, and sets `worker->scan` and `worker->cost`. */
void execute_finish(struct worker *worker);

static inline enum outcome execute(struct worker *worker, struct span input) {
    enum outcome outcome = execute_start(worker, input);
    execute_finish(worker);
    return outcome;
}

/* Calls the harness on a heap block of exactly the input's size. */
int harness_call(struct span input);

#endif
