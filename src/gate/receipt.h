/* The record of a run, from which every report is rendered. */
#ifndef FUZZGATE_GATE_RECEIPT_H
#define FUZZGATE_GATE_RECEIPT_H

#include "gate/gate.h"

/* New. Before the run has ended, it says so and is no pass. */
json_t *receipt_make(struct gate *gate);

/* New: what a run would do, and what stands in its way. */
json_t *receipt_of_plan(struct gate *gate);

/* Whether a finding so far fails the gate. */
bool receipt_fails(const struct gate *gate);

#endif
