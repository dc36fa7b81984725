/* From the counters that inputs raised to the lines, branches and functions that they reached. */
#ifndef FUZZGATE_COVERAGE_REACH_H
#define FUZZGATE_COVERAGE_REACH_H

#include "base/json.h"
#include "coverage/graph.h"

enum { FRONTIER_ENTRIES = 10 };

/* Adds to the sheet. `frontier`, which may be NULL, gets the branches that were never taken and
 * have the most unreached lines behind them, best first. */
void reach_read(const struct program *program, const struct graph *graph, const uint8_t *marks,
                json_t *sheet, json_t *frontier, size_t most);

/* Takes over `entry`, and keeps the best. A line is listed once. */
void frontier_offer(json_t *frontier, json_t *entry, size_t most);

#endif
