/* Finds the flags for a harness, or a helper of one, that the project's build does not compile. */
#pragma once

#include "kinds/project/planner.h"

/* Compiles it with the definitions, folders and standard of the code that it calls. `own` is the
 * build's unit for the same file, or NULL. Without a result, the build has a blocker. */
struct unit *harness_compile(struct planner *planner, const char *path, struct unit *own);

/* Compiles a helper as `harness` was. If that fails, the unit has no object. */
struct unit *harness_compile_helper(struct planner *planner, const char *path,
                                    const struct unit *harness);
