/* The key `javascript`: a Jazzer.js harness in JavaScript or TypeScript. */
#pragma once

#include "config/target.h"

/* A target's `own`. */
struct javascript_keys {
    const char *build_command;
};

/* The name of the exported function that takes the inputs. */
const char *javascript_function(struct arena *arena, const struct target *target);
