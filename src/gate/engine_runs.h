/* Several engines on one target: the inputs that they share, and the sum of their stats. */
#pragma once

#include "gate/run.h"

/* `inbox` may be NULL. */
void gate_open_triage(struct gate *gate, struct target_run *run, struct inbox *inbox,
                      struct idle_callback idle);

/* The `kept` callback of an assignment, whose context is the engine run. */
void engine_run_kept(void *context, struct bytes input);

/* Hands the engines the seeds that were only slow, so that those guide the fuzzing after all. */
void engine_runs_return_slow_seeds(struct target_run *run);

/* Sets the target run's stats from its engine runs' and its review's. */
void engine_runs_sum(struct target_run *run);

/* Runs the seeds, and the corpus until `corpus_seconds` are over; with 0, the corpus is left out.
 * An external engine may skip an input that crashes it, and not report that. */
MUST_USE bool review_start(struct target_run *run, double deadline, double corpus_seconds,
                           struct error *error);
/* Runs what is waiting. */
MUST_USE bool review_kept(struct target_run *run, double deadline, struct error *error);
