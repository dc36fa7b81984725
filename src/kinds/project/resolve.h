/* Works out which of a build's units and libraries a target's program is made of. */
#pragma once

#include "kinds/project/planner.h"

/* NULL if the build has got a blocker, or the planner is broken. */
struct c_program *resolve_program(struct planner *planner);

/* The build's programs that hold the file `harness`, which is relative to the project's root. */
struct artifacts programs_with(struct arena *arena, const struct graph *graph, const char *harness);

/* The program's unit with the entry point of a harness, or NULL. */
const struct unit *harness_of_program(struct planner *planner, struct artifact *program);
