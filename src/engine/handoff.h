/* Passes inputs with an unseen set of edges from the fast build to the sanitized one. The ring is
 * small: what the sanitized build has no time for is dropped, and offered again when it recurs. */
#ifndef FUZZGATE_ENGINE_HANDOFF_H
#define FUZZGATE_ENGINE_HANDOFF_H

#include "engine/worker.h"

/* Call after an execution of `input`. */
void handoff_offer(struct worker *worker, struct span input);

/* False if nothing is waiting. */
bool handoff_take(struct crew *crew, struct input *input);

#endif
