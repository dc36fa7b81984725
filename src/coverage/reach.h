/* From the counters that inputs raised to the lines, branches and functions that they reached. */
#pragma once

#include "coverage/coverage_map.h"
#include "coverage/graph.h"

enum { FRONTIER_ENTRIES = 10 };

/* Adds to the coverage map, and returns the `most` best branches of the frontier. `marks` has a
 * byte for each counter, which is not 0 if an input raised it. */
struct frontier reach_read(struct arena *arena, const struct program *program,
                           const struct graph *graph, const uint8_t *marks,
                           struct coverage_map *map, size_t most);

/* Inserts `branch` in order, and keeps the `most` best. A line is listed once. */
void frontier_offer(struct arena *arena, struct frontier *frontier, struct frontier_branch branch,
                    size_t most);
