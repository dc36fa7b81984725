/* Names a draft, and gives it its files and its target. */
#pragma once

#include "draft/state.h"

/* Chooses a name and a path that neither the project nor one of the `others` has. */
void draft_lay_out(struct workspace *workspace, struct drafts others, struct draft *draft);

/* Writes the harness, and adds it to its manifest. */
MUST_USE bool draft_write(struct arena *arena, const struct draft *draft, struct error *error);

/* Its target as YAML on one line: for the project, or under another name for a trial. */
const char *draft_definition(struct workspace *workspace, const struct draft *draft, bool on_trial,
                             struct strings seeds);

/* The words of its function, fit to name a target or a folder. */
const char *draft_plain_name(struct arena *arena, const struct draft *draft);
