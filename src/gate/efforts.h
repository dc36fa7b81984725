/* Several engines on one target: what passes between them, and what they come to together. */
#ifndef FUZZGATE_GATE_EFFORTS_H
#define FUZZGATE_GATE_EFFORTS_H

#include "gate/gate.h"

/* For an assignment, whose context is the effort. */
bool effort_report(void *context, const struct incident *incident);
void effort_kept(void *context, struct bytes input);

/* Sets the entrant's tally from its efforts' and its review's. */
void efforts_sum(struct entrant *entrant);

/* Runs the seeds, and the corpus until `corpus_seconds` are over. A guest may skip an input that
 * crashes it without a word. */
MUST_USE bool review_start(struct entrant *entrant, double deadline, double corpus_seconds,
                           struct error *error);
/* Runs what is waiting. */
MUST_USE bool review_kept(struct entrant *entrant, double deadline, struct error *error);

#endif
