/* Passes inputs with an unseen set of edges from the fast build to the sanitized one. The ring is
 * small: what the sanitized build has no time for is dropped, and offered again when it recurs. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Call after an execution of `input`. */
void handoff_offer(struct fuzzer *fuzzer, struct span input);

/* False if nothing is waiting. */
bool handoff_take(struct worker_memory *shared, struct input *input);
