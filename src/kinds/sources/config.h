/* The key `sources`: C and C++ files that fuzzgate compiles itself. */
#pragma once

#include "config/target.h"

/* The target's source files, each once. It fails on a pattern that matches none. */
MUST_USE bool sources_expand(struct arena *arena, const struct target *target,
                             struct strings *files, struct error *error);
