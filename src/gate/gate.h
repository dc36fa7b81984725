/* Drives a run of the gate: plans it, builds the targets, fuzzes or replays, and judges. */
#pragma once

#include "gate/run.h"

const char *gate_new_id(struct arena *arena);

/* Selects the targets, and refuses what cannot work. It writes nothing in a dry run. */
MUST_USE bool gate_plan(struct gate *gate, struct project *project, struct request request,
                        struct observer observer, struct error *error);

MUST_USE bool gate_build(struct gate *gate, struct error *error);

/* Opens the state, builds, and starts the box. */
MUST_USE bool gate_ready(struct gate *gate, struct error *error);

/* Builds and runs. There may be a `*receipt` even if this fails. It borrows from the gate. */
MUST_USE bool gate_run(struct gate *gate, struct receipt **receipt, struct error *error);

void gate_close(struct gate *gate);
