/* Faults that a comparison has reported: of a model's implementations, or of commands. */
#ifndef FUZZGATE_TRIAGE_DIVERGENCE_H
#define FUZZGATE_TRIAGE_DIVERGENCE_H

#include "triage/diagnosis.h"

/* None if the log has no such report. */
struct faults divergences_read(struct arena *arena, struct symbols *symbols, struct death death);

#endif
