/* The state of one target's triage, which the files of this folder work on. */
#pragma once

#include "base/map.h"
#include "runner/probe.h"
#include "triage/base_trial.h"
#include "triage/finding_store.h"
#include "triage/inbox.h"

struct crash_queue {
    struct pending_crash *first;
    size_t count;
};

struct triage {
    struct arena arena;
    struct finding_store *store;
    struct inbox *inbox; /* may be NULL */
    const struct build *build;
    double started;        /* of fuzzing; 0 without */
    bool two_cores;        /* a batch replay may use them */
    bool passes_undefined; /* undefined behaviour that fails the gate hides nothing behind it */
    bool looks_behind;     /* every fault of an input counts, even behind one that is not excused */
    bool explains;         /* minimising also measures what the input controls */
    struct strings seeds;  /* the caller sets them, to tell their crashes from others */
    struct map seed_index; /* their paths by the SHA-1 of their contents; filled on first use */
    struct base_trial base; /* opened by `triage_compare_with` */
    struct symbols symbols;
    struct probe probe;
    struct crash_queue waiting;
    struct crash_queue unreproduced; /* a later crash with the same stack may reproduce */
    struct strings to_minimize;      /* ids of findings; the first `minimized` are done */
    size_t minimized;
    bool closing;          /* fuzzing has stopped, so no crash can wait */
    struct strings strays; /* the ids of other faults that minimising has met and queued */

    /* A hang takes long to confirm, so a second probe does that while the first goes on. */
    struct probe second;
    struct crash_queue suspects;
    struct sequence suspect_input;
    enum hang_step {
        HANG_IDLE,
        HANG_SANITIZED,
        HANG_OWN_BUILD,
        HANG_HISTORY,
        HANG_CORPUS
    } hang_step;
    struct strings hang_keys; /* that have led to a confirmed hang */
    uint64_t slow_inputs;     /* suspects that ended in time */
    double slowest;
    struct sequence slow_seeds; /* that a worker gave up on and would now wait for */

    struct advice advice;
    struct books books; /* of the crashes that are settled; `observed` counts the others too */
    uint64_t reported;  /* crashes that engines have handed over */
    bool finished;
    struct blocker blocker; /* why the target's evidence is incomplete */
};

/* What became of an input. */
struct outcome {
    enum trial_result result;
    struct strings ids;           /* of an input that no worker had run; in the triage's arena */
    enum disposition disposition; /* with TRIAL_FAULT */
};
