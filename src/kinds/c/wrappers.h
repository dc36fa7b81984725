/* $CC and $CXX for a project's own build: scripts that add a variant's flags to each command. */
#pragma once

#include "kinds/c/plan.h"

/* Absolute paths. */
struct wrappers {
    const char *cc, *cxx;
    const char *library; /* $LIB_FUZZING_ENGINE */
};

/* Writes them into the build directory `folder`. */
MUST_USE bool wrappers_write(struct wrappers *wrappers, struct builder *builder,
                             const struct build *build, const struct variant *variant,
                             const struct build_plan *plan, const char *folder,
                             struct error *error);

/* The lines of a wrapper that edit its "$@", and set $kind to `fuzzer` for a fuzzer's link. */
const char *wrappers_filter(struct arena *arena, const struct variant *variant,
                            const struct build_plan *plan);

/* The flags that follow all others in each command, as text for a wrapper. */
const char *wrappers_last_flags(struct arena *arena, const struct target *target,
                                const struct variant *variant, const struct build_plan *plan);
