/* What the keeper's child does, by the member's roles. */
#ifndef FUZZGATE_ENGINE_CHILD_H
#define FUZZGATE_ENGINE_CHILD_H

#include "engine/worker.h"

_Noreturn void child_run(struct worker *worker);

#endif
