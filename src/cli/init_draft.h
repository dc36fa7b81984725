/* The targets that `init` drafts from a description of an API. */
#pragma once

#include "cli/init_choice.h"

/* Adds them to the choice. A file that cannot be read is an error only if the user named it. */
MUST_USE bool init_add_drafts(struct call *call, struct strings files, struct choice *choice);
/* Writes the files of the drafted harnesses. */
MUST_USE bool init_write_drafts(struct call *call, struct harnesses harnesses);
/* For a project that has a configuration: writes the draft, and prints the target to add. */
MUST_USE bool init_draft_alone(struct call *call, const char *config_path);
