/* The key `project`: the file of a build system, which is asked how the code is compiled. */
#pragma once

#include "config/target.h"

/* A target's `own`. */
struct project_keys {
    const char *harness;      /* NULL if the target is a program of the build, by its name */
    struct strings configure; /* arguments for cmake, meson setup, configure or make */
};

static inline const struct project_keys *project_keys_of(const struct target *target) {
    return target->own;
}

/* Its harness's path from `root`, in its plain form; or NULL. */
const char *project_harness(struct arena *arena, const char *root, const struct target *target);
