/* The input minimiser, which triage and -minimize_crash=1 share. */
#pragma once

#include "engine/basics.h"

struct minimizer {
    /* Runs the candidates in order, in one process. Returns the index of the first that fails, or
     * `count`. Sets `*same` if that failure is the one to preserve. */
    size_t (*run)(void *context, const struct span *candidates, size_t count, bool *same);
    bool (*is_over)(void *context);
    void *context;
    size_t patience;    /* how many random candidates in a row may fail to reproduce */
    bool one_at_a_time; /* each candidate needs a process of its own */
};

/* Shrinks `data` in place, and returns its new size. */
size_t minimizer_run(const struct minimizer *minimizer, uint8_t *data, size_t size);
