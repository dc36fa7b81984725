/* Makes a trace smaller while it ends in the same failure: its steps, their operations, their
 * values. */
#pragma once

#include "kinds/model/player/shrinker.h"

/* `wanted` changes if the operations of a patch go wrong earlier, and in another way. */
MUST_USE bool shrink(struct session *session, struct arena *arena, struct steps *steps,
                     struct likeness *wanted);
