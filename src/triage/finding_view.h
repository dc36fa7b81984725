/* Findings as users see them: with the excuses applied, and with paths and commands. */
#pragma once

#include "triage/finding_store.h"

/* A copy with its `view`, and with the status that known.yaml and the base give it. In a receipt it
 * has no stacks, and a rejected finding counts as known. */
struct finding *finding_present(struct arena *arena, const struct finding_store *store,
                                const struct finding *finding, bool in_receipt);

/* Sets the paths of the finding's files, and the command that reproduces it. */
void finding_set_paths(struct arena *arena, const struct finding_store *store,
                       const struct finding *finding, struct finding_view *view);

/* Those that this command has met, as a receipt lists them. */
struct findings findings_present(struct arena *arena, const struct finding_store *store);
