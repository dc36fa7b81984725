/* Random mutation of the queue's inputs. */
#ifndef FUZZGATE_ENGINE_HAVOC_H
#define FUZZGATE_ENGINE_HAVOC_H

#include "engine/worker.h"

/* Names the worker whose mutator `LLVMFuzzerMutate` uses. */
void havoc_serve(struct worker *worker);

/* Mutates one parent for a batch of time, and returns the gain. With `traced`, progress in
 * compares counts as a find, and checksums are repaired. */
float havoc_batch(struct worker *worker, bool traced);

#endif
