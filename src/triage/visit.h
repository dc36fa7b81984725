/* The probe's way with a program that has another engine: a process for each trial, which is given
 * the inputs as files and says which one it is running. */
#ifndef FUZZGATE_TRIAGE_VISIT_H
#define FUZZGATE_TRIAGE_VISIT_H

#include "corpus/sequence.h"
#include "drivers/host.h"

struct visit {
    struct arena arena;
    const struct build *build;
    const char *scratch, *package, *inputs; /* the second only for Go */
    struct log log;
    pid_t pid;
    const struct sequence *sequence;
    size_t written, asked, begun, ended; /* files; executions */
    double hang_limit, moved, aborted;
    enum cause cause;
    int wait_status, failed_starts;
    bool clean;
    struct member figures; /* of all trials */
    struct obstacle obstacle;
};

/* `sequence` has to last until the trial is over. A failure leaves an obstacle. */
void visit_start(struct visit *visit, const struct build *build, const struct sequence *sequence,
                 double hang_limit);
/* True once it is over. */
bool visit_poll(struct visit *visit);
void visit_stop(struct visit *visit);
void visit_close(struct visit *visit);

#endif
