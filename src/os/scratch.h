/* The one temporary folder of this process, which holds the scratch space of all its targets. */
#pragma once

#include "base/error.h"

/* Absolute, and the same on every call. The folder need not exist yet. */
const char *scratch_path(void);

/* Makes it, once, and removes those of processes that were killed together with their watchdog. */
MUST_USE bool scratch_make(struct error *error);

struct scratch_use {
    uint64_t bytes, files;
};

/* What is in use under `path`. If `leftovers_since`, a wall-clock time, is not 0, each folder that
 * has gained a hundred entries since then first loses those of them that are over a second old. */
struct scratch_use scratch_measure(const char *path, double leftovers_since);

/* The wall clock, as files are stamped with it. */
double scratch_clock(void);
