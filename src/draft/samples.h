/* The project's test data, as seeds for a draft. */
#pragma once

#include "coverage/coverage_run.h"

/* Small files of one folder with one ending. */
struct samples {
    struct sample_group {
        const char *pattern;
        struct strings paths;
    } *items;
    size_t count, capacity;
};

/* `left_out` has patterns, ends in NULL, and may be NULL. */
struct samples samples_find(struct arena *arena, struct strings files, const char *const *left_out);

/* The first few files of each group. */
struct strings samples_few(struct arena *arena, struct samples samples);

/* The files of the groups that reach code which other files do not. `run` has had no input yet. */
struct strings samples_choose(struct arena *arena, struct samples samples, struct coverage_run *run,
                              double deadline);
