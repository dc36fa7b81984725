/* The variables and the sandbox that a target runs in. */
#pragma once

#include "build/build.h"
#include "os/sandbox.h"
#include "runner/sanitizer_options.h"

/* Adds NAME=value, unless the name is there. */
void environment_add(struct arena *arena, struct strings *variables, const char *variable);

/* Adds the target's `env` and the sanitizers' options. */
void environment_of_target(struct arena *arena, const struct target *target, enum purpose purpose,
                           struct strings *variables);

/* Those, and the caller's variables that a target may see. */
void environment_whole(struct arena *arena, const struct target *target, enum purpose purpose,
                       struct strings *variables);

/* Opens the sandbox for a build's processes, unless it is open. */
MUST_USE bool sandbox_for_build(struct sandbox *sandbox, const struct build *build,
                                struct error *error);

/* For a target that has filled its sandbox. */
struct blocker blocker_of_full_sandbox(struct arena *arena, const struct sandbox *sandbox);
