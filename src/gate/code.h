/* Whether the code that ran is the project's own, as the project builds it. */
#pragma once

#include "gate/target_run.h"

/* Examines the target's builds, before the box starts. It may set `wrong_code`. */
MUST_USE bool code_examine(struct builder *builder, struct target_run *run, double deadline,
                           struct error *error);

/* Sets `unseen_code` unless inputs ran the project's code. Call once the target has run. */
void code_judge(struct finding_store *store, struct target_run *run, bool fuzzed, double deadline);
