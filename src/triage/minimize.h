/* Makes a reproducer smaller while it shows the same fault. */
#ifndef FUZZGATE_TRIAGE_MINIMIZE_H
#define FUZZGATE_TRIAGE_MINIMIZE_H

#include "corpus/go_input.h"
#include "triage/probe.h"

struct goal {
    struct probe *probe;
    size_t variant;
    double deadline, hang_limit;
    bool one_at_a_time; /* the fault shows only when the process ends, or may depend on earlier
                           inputs */
    size_t patience;    /* how many random candidates in a row may fail */
    /* Whether what `ran` did is the fault in question. */
    bool (*matches)(void *context, const struct observation *observation,
                    const struct sequence *ran);
    void *context;
    const struct go_value *within; /* if what shrinks is one argument of a Go input */
};

void minimize_input(const struct goal *goal, struct buffer *input);

/* Shrinks each of its strings in turn. */
void minimize_go_input(struct goal goal, struct buffer *input);

/* Drops inputs; where there are several rounds, it keeps the number of executions. */
void minimize_sequence(const struct goal *goal, struct arena *arena, struct sequence *sequence);

#endif
