/* A directory outside the checkout where a project's own build runs, laid out as OSS-Fuzz's image
 * is. Its paths have no spaces, because scripts use them without quotes. */
#pragma once

#include "kinds/c/plan.h"

/* A file in it: the packages that the build asked a package manager for, one to a line. */
#define BUILD_DIR_ASKED "asked"

struct build_dir {
    const char *folder, *out;
    const char *layer; /* for what the build writes to /tmp */
    const struct build_plan *plan;
    struct launch launch; /* runs the build */
};

/* The variables that do not depend on the build directory's place. */
void build_dir_variables(struct arena *arena, const struct build *build,
                         const struct variant *variant, struct strings *variables);

/* All that bash runs for the plan, once the files and the variables are in place. */
const char *build_dir_script(struct arena *arena, const struct build_plan *plan);

/* Makes it, without the project's files. Close it after a failure too. */
MUST_USE bool build_dir_open(struct build_dir *build_dir, struct builder *builder,
                             const struct build *build, const struct variant *variant,
                             const struct build_plan *plan, struct error *error);
void build_dir_close(struct build_dir *build_dir);

/* Lets the build write only there, in `also`, in tools' caches and in the target's `writable`. */
MUST_USE bool build_dir_confine(struct build_dir *build_dir, struct arena *arena,
                                const struct target *target, const char *also, struct error *error);

/* The project's path that `path` in the build directory is a copy of, relative to the root; or
 * NULL. */
const char *build_dir_original(struct arena *arena, const struct build_dir *build_dir,
                               const char *path);
