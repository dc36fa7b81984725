/* Which targets a change concerns, and which of their code. */
#pragma once

#include "gate/run.h"

/* Deselects the targets that the change cannot affect. The builds for coverage must exist. */
void scope_select(struct gate *gate);

/* Marks the counters of the changed functions in each target's builds. */
void scope_focus(struct gate *gate);
