/* The one way to run given inputs: in a fresh process, on one of a target's builds. */
#pragma once

#include "runner/driver.h"
#include "runner/external_probe.h"

enum trial_result {
    TRIAL_CLEAN,
    TRIAL_FAULT,
    TRIAL_LATE,   /* the deadline or an interrupt came first */
    TRIAL_BROKEN, /* the build does not run; the probe's blocker says why */
};

static inline bool trial_is_unfinished(enum trial_result result) {
    return result == TRIAL_LATE || result == TRIAL_BROKEN;
}

struct trial {
    size_t variant;
    const struct sequence *sequence;
    double hang_limit; /* the target's timeout if 0 */
    bool track_coverage, mark_counters;
    bool keep_going; /* past sanitizer reports, where the build can */
    bool in_engine;  /* not through the kind's replayer, which takes far longer than an input */
    bool may_reuse;  /* the process of an earlier trial, where a new one is slow to start */
};

struct observation {
    enum trial_result result;
    enum cause cause;
    int wait_status;
    size_t passed; /* inputs that ran to their end, in the last round */
    uint64_t executions;
    double seconds;
    struct bytes log; /* valid until the next trial */
};

/* What to do while a trial runs. It returns when it wants to be called next. */
struct idle_callback {
    double (*call)(void *context);
    void *context;
};

struct probe {
    struct arena arena;
    const struct build *build;
    struct idle_callback idle;
    struct inputs inputs;
    struct sandbox sandbox; /* of all its workers, which run one at a time */
    struct worker workers[MAX_VARIANTS];
    struct external_probe external; /* in their place, for a program without our engine */
    struct blocker blocker;
    struct trial trial;
    size_t count;
    bool asked, is_external;
    double started;
    uint64_t executions_before;
    struct buffer log;
    struct unwinding_probe *unwinding; /* repeats a trial whose allocation stacks may be cut */
};

/* The index of the build's variant with that name; 0 if there is none, or the name is NULL. */
size_t build_variant_named(const struct build *build, const char *name);

/* Processes are started when they are first needed. */
void probe_open(struct probe *probe, const struct build *build, struct idle_callback idle);
void probe_close(struct probe *probe);

/* Leaks are looked for once, after the last input. */
struct observation probe_run(struct probe *probe, struct trial trial, double deadline);

/* The same without waiting. `probe_poll` is true once there is an observation. */
void probe_start(struct probe *probe, struct trial trial);
bool probe_poll(struct probe *probe, double deadline, struct observation *observation);

/* The crash of a trial that faulted: its input is the one that was running, or else the last. */
struct engine_crash crash_of_trial(struct arena *arena, size_t variant, struct sequence ran,
                                   const struct observation *seen);

/* After a trial with `track_coverage`: whether an input added to all that this build had seen. */
bool probe_was_novel(const struct probe *probe, size_t index);

/* After trials with `mark_counters`: POOL_SLOTS marks, one for each counter; NULL if none ran. */
const uint8_t *probe_marks(const struct probe *probe);

/* How long the last new process took to come to its first input, if trials can reuse it; else 0. */
static inline double probe_start_seconds(const struct probe *probe) {
    return probe->external.start_seconds;
}

/* The counters of all trials on a build; NULL if there were none. */
const struct server_state *probe_stats(const struct probe *probe, size_t variant);
