/* Coverage maps in LCOV's trace file format. */
#pragma once

#include "coverage/coverage_map.h"

void lcov_write(struct buffer *out, const struct coverage_map *map);
/* Adds the records of the files under `root`, and sorts the map. */
void lcov_read(struct coverage_map *map, struct bytes text, const char *root);
