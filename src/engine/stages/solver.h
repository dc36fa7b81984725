/* The scheduler of the tracing build. It divides the time between input-to-state replacement,
 * searches and traced havoc. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Runs one short step of the activity that is furthest behind its share of the time. */
void solver_step(struct fuzzer *fuzzer);
