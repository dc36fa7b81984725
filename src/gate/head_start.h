/* A run starts fuzzing as soon as its sanitized builds are made. The fast and the tracing builds
 * are made after that head start, while the box stands still, or never if the run ends within it.
 */
#pragma once

#include "gate/run.h"

/* Like `build_all`, but where the run suits a head start, it postpones those builds. */
MUST_USE bool head_start_build_first(struct gate *gate, struct build *const *builds, size_t count,
                                     struct error *error);

/* Whether postponed builds are needed now: by triage, or to go on `fuzzing`. */
bool head_start_is_over(const struct gate *gate, bool fuzzing);

/* Makes the postponed builds. A target for which that fails gets a blocker. */
MUST_USE bool head_start_build_rest(struct gate *gate, struct error *error);
