/* Which list of commands builds a base commit. */
#pragma once

#include "build/state.h"

/* A `prepare_base` callback. A compile_commands.json is seldom committed, so the base borrows the
 * head's where the change cannot have altered it. */
bool project_prepare_base(struct arena *arena, struct target *target, const struct build *head);
