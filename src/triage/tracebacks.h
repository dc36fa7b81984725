/* Reads the reports that Go, Python and a Rust program with no engine print when they fail. */
#ifndef FUZZGATE_TRIAGE_TRACEBACKS_H
#define FUZZGATE_TRIAGE_TRACEBACKS_H

#include "triage/diagnosis.h"

/* False, and the fault is as it was, if the log has none. */
bool traceback_read(struct arena *arena, const char *root, struct bytes log, struct fault *fault);

#endif
