/* Makes the receipt of a run, from its state. */
#pragma once

#include "gate/run.h"

/* Before the run has ended, the receipt says so and is no pass. It borrows from the gate. */
struct receipt *receipt_make(struct arena *arena, const struct gate *gate);

/* Also stores it, unless the run is a campaign's leg. */
struct receipt *receipt_make_and_store(struct arena *arena, struct gate *gate);

/* The parts that a plan has too. */
struct run_scope scope_of_gate(struct arena *arena, const struct gate *gate);
struct target_tools tools_of_target_run(struct arena *arena, const struct target_run *run);
