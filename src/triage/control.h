/* Measures what a finding's input controls, by changing one part of it at a time. */
#pragma once

#include "triage/evidence.h"

/* Nothing is known if the input is a sequence, or its fault takes long to show. Other faults that
 * the changed inputs show are queued as crashes. */
struct input_control control_measure(struct triage *triage, struct arena *arena,
                                     const struct evidence *evidence, double deadline);
