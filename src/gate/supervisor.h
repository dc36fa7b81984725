/* The supervisor: one loop that fuzzes all targets inside the box, with triage in between. */
#pragma once

#include "gate/run.h"

/* Fills in each target run's stats and triage. A failure of our own goes to the findings store. */
void supervisor_run(struct gate *gate);
