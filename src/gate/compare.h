/* Compares a run with the base commit and the coverage baseline. */
#pragma once

#include "gate/run.h"

/* Builds for coverage the targets that need it. */
MUST_USE bool compare_open_coverage_runs(struct gate *gate, struct error *error);
MUST_USE bool compare_build_base(struct gate *gate, struct error *error);

/* The seconds of the box that are kept back for measuring coverage. */
double compare_reserve(const struct gate *gate);

/* Records a finding if the target is `limit` times slower than on the base. Needs its triage. */
void compare_speed(struct target_run *run, double limit, double deadline);

void compare_coverage(struct gate *gate, double deadline);
