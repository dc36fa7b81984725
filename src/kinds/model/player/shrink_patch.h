/* Shrinks arguments that are JSON patches: their operations, and their pointers together with the
 * documents that those lead into. */
#pragma once

#include "kinds/model/player/shrinker.h"

/* Each is true if it made the trace simpler. */
bool shrink_operations(struct shrinker *shrinker);
bool shrink_pointers(struct shrinker *shrinker);
