/* The supervisor: one loop that fuzzes all targets inside the box, with triage in between. */
#ifndef FUZZGATE_GATE_FLEET_H
#define FUZZGATE_GATE_FLEET_H

#include "gate/budget.h"
#include "gate/gate.h"

/* Fills in each entrant's tally and triage. A failure of our own goes to the ledger. */
void fleet_run(struct gate *gate);

#endif
