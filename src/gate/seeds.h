/* The committed seeds of a target. Each of them runs, or keeps the run from passing. */
#pragma once

#include "gate/target_run.h"

/* Lists the target's seeds and reads its dictionary. Sets `unrun_seeds` if a file cannot run. For
 * `fuzzing`, a seed that is larger than an input can be is an error. */
MUST_USE bool seeds_load(struct project *project, struct target_run *run, bool fuzzing,
                         struct error *error);

/* For a replay: adds the corpus that the target's build brings from its language's own tools. */
void seeds_add_corpus(struct project *project, struct target_run *run);
