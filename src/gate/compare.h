/* A run beside what came before it: the base's builds, and the baseline's coverage. */
#ifndef FUZZGATE_GATE_COMPARE_H
#define FUZZGATE_GATE_COMPARE_H

#include "gate/gate.h"

/* Builds for coverage the targets that need it. */
MUST_USE bool compare_open_gauges(struct gate *gate, struct error *error);
MUST_USE bool compare_build_base(struct gate *gate, struct error *error);

/* The seconds of the box that are kept back for measuring coverage. */
double compare_reserve(const struct gate *gate);

/* Makes a finding of a target that has become too slow. Its triage has to be open. */
void compare_speed(struct gate *gate, struct entrant *entrant, double deadline);

/* Tries one of the target's findings on the base. False if there was none left. */
bool compare_finding(struct gate *gate, struct entrant *entrant, double deadline);

void compare_coverage(struct gate *gate, double deadline);
void compare_close(struct gate *gate);

#endif
