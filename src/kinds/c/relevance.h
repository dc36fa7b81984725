/* Which changes concern a target that its project's own build makes. */
#pragma once

#include "coverage/kind_measuring.h"

/* For the callbacks of `struct kind_measuring`. */
const char *c_build_file(const struct target *target);
enum relevance c_relevance(struct arena *arena, const struct build *build,
                           struct changed_input file);
