/* What a project's own build makes. */
#ifndef FUZZGATE_BUILD_SCRIPT_H
#define FUZZGATE_BUILD_SCRIPT_H

#include "build/build.h"

/* Runs the target's build once, and lists the fuzzers that came of it. A build that fails leaves
 * an obstacle. */
MUST_USE bool script_survey(struct builder *builder, const struct target *target,
                            struct strings *names, struct obstacle *obstacle, struct error *error);

#endif
