/* Proves drafts by fuzzing them, and mends them between the rounds. */
#pragma once

#include "draft/state.h"

/* Also takes its file out of the next trial. */
void draft_drop(struct draft *draft, const char *reason);

/* Leaves each proven or dropped, unless it is interrupted. `seeds` are files that all of them run.
 */
MUST_USE bool drafts_prove(struct workspace *workspace, struct library *library,
                           struct drafts drafts, struct strings seeds, struct error *error);
