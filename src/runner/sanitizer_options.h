/* ASAN_OPTIONS and the variables of the other sanitizers. */
#pragma once

#include "config/config.h"

enum purpose {
    PURPOSE_FUZZ,  /* speed counts */
    PURPOSE_ABORT, /* likewise, for an engine that sees a fault only as a signal */
    PURPOSE_PROBE, /* full reports count */
    PURPOSE_READER /* a person reads the report, with no fuzzgate to symbolise it */
};

/* Of the caller's own sanitizer options only `suppressions` is kept, and no setting can hide a
 * report. */
void sanitizer_options_add(struct arena *arena, const struct target *target, enum purpose purpose,
                           struct strings *variables);

/* Whether a setting such as "handle_segv=0" would have no effect, because one of ours follows it.
 */
bool sanitizer_option_is_overruled(const char *setting);

bool has_suppressions(struct arena *arena, const struct target *target);
