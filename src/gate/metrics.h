/* What a target counts by itself: actions and counters, metrics, and marks. */
#pragma once

#include "gate/run.h"

/* Gives a built target that uses fuzzgate.h a file in `folder` to write them to. */
MUST_USE bool metrics_open(struct builder *builder, const char *folder, struct target_run *run,
                           struct error *error);

/* What the target has counted so far. */
struct target_metrics metrics_read(struct arena *arena, const struct target_run *run,
                                   enum mode mode);

/* What those counts show to have been left untested. */
struct blocker metrics_blocker(struct arena *arena, const struct target_metrics *own,
                               enum mode mode, bool include_held);
