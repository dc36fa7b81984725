/* Puts a failure into words, and gives it the key that one cause's failures share. */
#pragma once

#include "kinds/model/player/session.h"

/* The session is as the last of `steps` left it. The result, in `arena`, is one of the `faults` of
 * a report: `class`, `kind`, `key`, `detail`, `comparison`; `grouped` if the model gave the key;
 * `wait_status` for a crash. */
MUST_USE bool describe_failure(struct session *session, struct arena *arena, struct steps steps,
                               const struct failure *failure, bool at_reset, struct value **fault);
