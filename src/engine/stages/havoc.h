/* The havoc stage: stacked random mutations of the queue's inputs. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Sets the fuzzer whose mutator `LLVMFuzzerMutate` uses. */
void havoc_set_fuzzer(struct fuzzer *fuzzer);

/* Mutates one parent for a batch of time, and returns the gain. With `traced`, progress in
 * compares counts as a find, and checksums are repaired. */
float havoc_batch(struct fuzzer *fuzzer, bool traced);
