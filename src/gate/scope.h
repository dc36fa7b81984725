/* Which targets a change concerns, and which of their code. */
#ifndef FUZZGATE_GATE_SCOPE_H
#define FUZZGATE_GATE_SCOPE_H

#include "gate/gate.h"

/* Gives each target that the change cannot affect its absence. The gauges have to be open. */
void scope_select(struct gate *gate);

/* Marks the counters of the changed functions in each target's builds. */
void scope_focus(struct gate *gate);

#endif
