/* The process that holds the initialised harness. It makes a child to run inputs, watches it,
 * tells the supervisor of its death, and makes the next. */
#ifndef FUZZGATE_ENGINE_KEEPER_H
#define FUZZGATE_ENGINE_KEEPER_H

#include "engine/worker.h"

/* Set for a child that the keeper had to start from scratch, because fork drops threads. */
#define CHILD_VARIABLE "FUZZGATE_CHILD"

_Noreturn void keeper_run(struct worker *worker, char **arguments);

#endif
