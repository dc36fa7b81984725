/* Checks that a target's `seed_generator` makes the seeds that are committed. */
#pragma once

#include "config/project.h"

/* Runs it in a copy of `files`, so that the user's own seeds are safe from it. False, with the
 * difference as the error, unless it made exactly the seeds that are not promoted findings. */
MUST_USE bool generator_verify(struct project *project, const struct target *target,
                               struct strings files, struct error *error);
