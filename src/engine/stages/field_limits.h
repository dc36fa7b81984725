/* Sizes that each pass their check can still overflow together. No edge rewards that, so this stage
 * builds the input with every field at its limit, for the sanitized build to run. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Raises all fields of the solver's base to the limits that the target checks them against. */
void raise_fields_to_limits(struct fuzzer *fuzzer);
