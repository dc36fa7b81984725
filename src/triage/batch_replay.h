/* Runs many files on all of a target's builds, and goes on past those that fault. */
#pragma once

#include "triage/triage.h"

enum mark {
    MARK_RAN = 1,   /* on every build, or until it faulted */
    MARK_NOVEL = 2, /* it added coverage to the files before it */
    MARK_FAULT = 4,
};

enum aim {
    AIM_FAULTS, /* leaves out the tracing build, which adds only edges */
    AIM_COVERAGE,
};

struct batch_replay {
    uint8_t *marks; /* for each file */
    size_t ran;
    struct stats stats; /* of all trials of the triage so far */
};

/* Faults become findings, and an open finding whose input runs clean becomes fixed. A file that
 * cannot be read is an error, unless it has gone. */
MUST_USE bool batch_replay_run(struct triage *triage, struct strings paths, enum aim aim,
                               double deadline, struct batch_replay *batch, struct error *error);
