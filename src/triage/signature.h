/* What makes two faults the same finding. A change to it needs a new SIGNATURE_VERSION. */
#ifndef FUZZGATE_TRIAGE_SIGNATURE_H
#define FUZZGATE_TRIAGE_SIGNATURE_H

#include "catalog/config.h"
#include "triage/diagnosis.h"

enum { ID_DIGITS = 10 };

/* Sets the fault's id, signature, place, summary and own frames. It reads the source files, under
 * `root`. */
void signature_assign(struct arena *arena, const char *root, const struct target *target,
                      struct fault *fault);

#endif
