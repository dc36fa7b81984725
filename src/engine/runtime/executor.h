/* The one place where the harness is called. */
#pragma once

#include "engine/runtime/fuzzer.h"

enum outcome {
    OUTCOME_RAN,
    OUTCOME_REJECTED, /* the harness returned -1 */
    OUTCOME_CRASHED,  /* with a crash that was reported before */
};

/* Runs `input` and leaves the counters set. Always follow it with `execute_finish`. */
enum outcome execute_start(struct fuzzer *fuzzer, struct span input);

/* Clears the counters, and sets `fuzzer->scan` and `fuzzer->cost`. */
void execute_finish(struct fuzzer *fuzzer);

static inline enum outcome execute(struct fuzzer *fuzzer, struct span input) {
    enum outcome outcome = execute_start(fuzzer, input);
    execute_finish(fuzzer);
    return outcome;
}

typedef int harness_function(const uint8_t *data, size_t size);

/* Call it once, before any input runs. */
void harness_set(harness_function *function);

/* What a harness returns that has come back by itself from a duplicate crash. */
int harness_has_recovered(struct fuzzer *fuzzer);

/* Calls the harness on a heap block of exactly the input's size. With `check_input`, a change to
 * that block is a crash. */
int harness_call(struct span input, bool check_input);
