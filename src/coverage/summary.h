/* The coverage of several targets together, as receipts and `coverage` give it. */
#ifndef FUZZGATE_COVERAGE_SUMMARY_H
#define FUZZGATE_COVERAGE_SUMMARY_H

#include "catalog/change.h"
#include "coverage/gauge.h"

/* New: one sheet for all that have figures. */
json_t *summary_sheet(struct gauge *const *gauges, size_t count);

/* New: the totals, the files, the frontier, and the changed lines if `change` is not NULL. */
json_t *summary_of(struct gauge *const *gauges, size_t count, const struct change *change);

/* New: one target's totals, or why it has none. */
json_t *summary_of_target(const struct gauge *gauge);

#endif
