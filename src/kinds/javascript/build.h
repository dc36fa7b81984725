/* Prepares a harness in a copy of the project, through the scripts of share/jazzer-js. */
#pragma once

#include "build/kind.h"

#define SCRIPTS_FOLDER "jazzer-js"

/* The flag of Node that makes its heap the same on every machine. */
const char *javascript_heap_flag(struct arena *arena, const struct target *target);

/* BUILD_COMMAND=..., for build.cjs. */
const char *javascript_build_variable(struct arena *arena, const struct target *target);
