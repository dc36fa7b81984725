/* Finds the fuzzers among the files that a project's own build has made. */
#pragma once

#include "kinds/c/build_dir.h"

#include <time.h>

/* Copies $OUT into the folder `to`, and the fuzzers that were made elsewhere since `started` if
 * that has none. Their shared libraries come along. */
MUST_USE bool fuzzers_collect(struct arena *arena, const struct build_dir *build_dir,
                              struct timespec started, const char *to, struct error *error);

/* Their paths from `folder`. */
struct strings fuzzers_in(struct arena *arena, const char *folder);
