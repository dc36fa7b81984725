/* ASan records where a block was allocated by following frame pointers. A library without them,
 * such as libc or GLib, ends that stack early or hides its own caller. */
#pragma once

#include "base/memory.h"

/* Whether the log reports a leak or a refused allocation with a stack that may lack frames. */
bool allocation_stack_may_be_cut(struct bytes log);

/* A target's `env`, changed so that ASan uses the unwind tables. That is many times slower. */
struct strings allocation_stacks_in_full(struct arena *arena, struct strings env);
