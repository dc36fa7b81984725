/* The environment of a build. */
#pragma once

#include "base/digest.h"
#include "config/config.h"

/* Adds the target's `env`, and then what builds get of the caller's variables. A name that
 * `variables` has already keeps its value. */
void variables_for_build(struct arena *arena, const struct target *target,
                         struct strings *variables);

/* Stands for them in a cache key. Those that cannot change a build's output are left out, and so is
 * PATH: see `reads_add_programs`. */
struct digest variables_digest(struct strings variables);

/* Adds the names in `text` of variables that the caller has and `given` lacks. */
void variables_withheld(struct arena *arena, struct strings given, struct bytes text,
                        struct strings *names);

/* `fix`, after a clause that says how to pass these on, if there are any. */
const char *variables_fix(struct arena *arena, struct strings names, const char *fix);
