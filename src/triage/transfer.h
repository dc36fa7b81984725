/* Takes findings over from another state's files. */
#pragma once

#include "triage/finding_store.h"

/* `current` is the findings of the state's receipt, if it has one. Crashes that its triage had
 * not finished with come along, for the next run. Taking the same state again changes nothing. */
void transfer_findings(struct finding_store *store, const char *state, struct findings current);

/* Gives the findings of a receipt the paths and commands that work here. */
void transfer_paths(struct arena *arena, struct finding_store *store, struct findings findings);
