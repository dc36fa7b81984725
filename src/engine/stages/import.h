/* Runs the pool's inputs that a build did not add: the seeds, the corpus of earlier runs, and what
 * the other builds find. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Takes one step. False if nothing is waiting, or if what waits has had its share of the time. */
bool import_next(struct fuzzer *fuzzer);
