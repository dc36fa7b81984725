/* Sums up coverage runs for receipts and for `fuzzgate coverage`. */
#pragma once

#include "coverage/coverage_run.h"

/* The union of the maps of all that were measured. The caller releases it. */
struct coverage_map summary_map(struct coverage_run *const *runs, size_t count);

/* `change` may be NULL. Both results outlive the coverage runs. */
struct coverage_summary *summary_of(struct arena *arena, struct coverage_run *const *runs,
                                    size_t count, const struct change *change);
struct target_coverage *summary_of_target(struct arena *arena, const struct coverage_run *run);
