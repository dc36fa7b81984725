/* What makes two faults the same finding. A change to it needs a new SIGNATURE_VERSION. */
#pragma once

#include "runner/diagnosis.h"
#include "runner/probe.h"

/* Sets the fault's ids, signature, place, caller, summary and own frames. It reads the source
 * files, under `root`. */
void signature_assign(struct arena *arena, const char *root, const struct target *target,
                      struct fault *fault);

/* The distinct faults that the log of a dead process shows, with their signatures. */
struct faults faults_of_death(struct arena *arena, struct symbols *symbols,
                              const struct target *target, struct death death);

/* Likewise; none unless the trial faulted. */
struct faults faults_of_trial(struct arena *arena, struct symbols *symbols,
                              const struct target *target, const struct observation *seen);
