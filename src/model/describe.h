/* Puts a mishap into words, and gives it the key that one cause's mishaps share. */
#ifndef FUZZGATE_MODEL_DESCRIBE_H
#define FUZZGATE_MODEL_DESCRIBE_H

#include "model/session.h"

/* The session is as the last of `steps` left it. The result, in `arena`, is one of the `faults` of
 * a report: `class`, `kind`, `key`, `detail`, `comparison`; `grouped` if the model gave the key;
 * `wait_status` for a crash. */
MUST_USE bool describe_mishap(struct session *session, struct arena *arena, struct steps steps,
                              const struct mishap *mishap, bool at_reset, struct value **fault);

#endif
