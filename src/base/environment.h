/* Which of the caller's variables reach the user's programs. docs/safety.md has the same lists. */
#pragma once

#include "base/memory.h"

/* Marks the processes of a campaign, targets included, so that `campaign stop` finds them all. */
#define CAMPAIGN_VARIABLE "CAMPAIGN_OF_FUZZGATE"

/* Each of these adds the caller's variables that are on its list or match `pass_env`, sorted,
 * except those that `variables` has already. What `pass_env` lets through is masked from then on.
 */

/* For a process that runs inputs: what it takes to find programs, libraries and the locale. */
void environment_for_target(struct arena *arena, struct strings pass_env,
                            struct strings *variables);
/* For a build, or a tool that is asked about one: also proxies, certificates, mirrors and the
 * settings of toolchains. */
void environment_for_build(struct arena *arena, struct strings pass_env, struct strings *variables);

/* Masks what `pass_env` would let through, for a process that shows output of earlier ones. */
void environment_mask_passed(struct strings pass_env);

/* Adds all our variables but FUZZGATE_* and those that `variables` has already. Not for targets or
 * builds. */
void environment_inherit(struct arena *arena, struct strings *variables);
/* The value of `name` among NAME=value strings, or NULL. */
const char *environment_value(struct strings variables, const char *name);

/* Adds NAME=value in place of every entry that has the name. */
void environment_set(struct arena *arena, struct strings *variables, const char *variable);
