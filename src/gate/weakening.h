/* The ways in which a change makes the gate itself weaker. */
#pragma once

#include "config/known.h"
#include "config/project.h"
#include "coverage/baseline.h"

struct weakenings {
    struct strings sentences; /* one for each way in which the change weakens the gate */
    struct known base_known;  /* fuzz/known.yaml as the base has it */
};

/* Compares the working tree with the base `commit`. The `selected` targets count only for a project
 * without a configuration. The result is in the project's arena. */
struct weakenings weakenings_find(struct project *project, const char *commit,
                                  struct targets selected, const struct baseline *baseline);

/* Whether the base `commit` has a configuration whose gate runs in the flow `current`. */
bool base_runs_in_flow(const struct project *project, const char *commit, const char *current);
