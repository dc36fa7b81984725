/* The environment that a target runs in. */
#ifndef FUZZGATE_DRIVERS_ENVIRONMENT_H
#define FUZZGATE_DRIVERS_ENVIRONMENT_H

#include "catalog/config.h"

enum purpose {
    PURPOSE_FUZZ,  /* speed counts */
    PURPOSE_ABORT, /* likewise, for an engine that sees a fault only as a signal */
    PURPOSE_PROBE, /* full reports count */
    PURPOSE_READER /* a person reads the report, with no fuzzgate to symbolise it */
};

/* Adds the target's `env` and the sanitizers' options. Of the caller's own sanitizer options only
 * `suppressions` is kept, and no setting can hide a report. */
void environment_of_target(struct arena *arena, const struct target *target, enum purpose purpose,
                           struct strings *variables);

/* Those, on top of the rest of our own environment. */
void environment_whole(struct arena *arena, const struct target *target, enum purpose purpose,
                       struct strings *variables);

#endif
