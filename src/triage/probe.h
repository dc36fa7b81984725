/* The one way to run given inputs: in a fresh process, on one of a target's builds. */
#ifndef FUZZGATE_TRIAGE_PROBE_H
#define FUZZGATE_TRIAGE_PROBE_H

#include "triage/visit.h"

enum sight {
    SIGHT_CLEAN,
    SIGHT_FAULT,
    SIGHT_LATE,   /* the deadline or an interrupt came first */
    SIGHT_BROKEN, /* the build does not run; the probe's obstacle says why */
};

struct trial {
    size_t variant;
    const struct sequence *sequence;
    double hang_limit; /* the target's timeout if 0 */
    bool track_coverage, mark_counters;
};

struct observation {
    enum sight sight;
    enum cause cause;
    int wait_status;
    size_t passed; /* inputs that ran to their end, in the last round */
    uint64_t executions;
    double seconds;
    struct bytes log; /* valid until the next trial */
};

/* What to do while a trial runs. It returns when it wants to be called next. */
struct pastime {
    double (*call)(void *context);
    void *context;
};

struct probe {
    struct arena arena;
    const struct build *build;
    struct pastime pastime;
    struct inputs inputs;
    struct host hosts[MAX_VARIANTS];
    struct visit visit; /* in their place, for a program without our engine */
    struct obstacle obstacle;
    struct trial trial;
    size_t count;
    bool asked;
    double started;
    uint64_t executions_before;
    struct buffer log;
};

/* Processes are started when they are first needed. */
void probe_open(struct probe *probe, const struct build *build, struct pastime pastime);
void probe_close(struct probe *probe);

/* Leaks are looked for once, after the last input. */
struct observation probe_run(struct probe *probe, struct trial trial, double deadline);

/* The same without waiting. `probe_poll` is true once there is an observation. */
void probe_start(struct probe *probe, struct trial trial);
bool probe_poll(struct probe *probe, double deadline, struct observation *observation);

/* After a trial with `track_coverage`: whether an input added to all that this build had seen. */
bool probe_was_novel(const struct probe *probe, size_t index);

/* After trials with `mark_counters`: POOL_SLOTS marks, one for each counter; NULL if none ran. */
const uint8_t *probe_marks(const struct probe *probe);

/* The figures of all trials on a build; NULL if there were none. */
const struct member *probe_figures(const struct probe *probe, size_t variant);

#endif
