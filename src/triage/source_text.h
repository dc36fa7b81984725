/* What signatures take from the source files under a project's root. */
#pragma once

#include "core/fault.h"

/* The frame's line, without spaces and comments. Without the source, it is "line 12". */
const char *source_code(struct arena *arena, const char *root, const struct frame *frame);

/* Likewise, but where its function has the same text more than once, as with `abort();`, a number
 * tells which. */
const char *source_line(struct arena *arena, const char *root, const struct frame *frame,
                        bool with_comments);

/* How often the frame's file calls or defines the frame's function. */
size_t source_calls(const char *root, const struct frame *frame);
