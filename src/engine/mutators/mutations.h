/* The table of mutations. To add one, write its function and its row in mutations.c. */
#pragma once

#include "engine/means.h"
#include "engine/mutators/mutation_sources.h"

struct mutation {
    bool (*apply)(const struct mutation_sources *sources,
                  struct input *input); /* false if unchanged */
    enum mean mean;
    float weight; /* before anything is known about the target */
    bool needs_dictionary;
};

/* A set of mutations is a 32-bit mask. The last row changes nothing itself: it counts the stacks
 * that also corrected length fields. Unused rows have a weight of 0. */
enum { MAX_MUTATIONS = 32, KEEP_LENGTHS = MAX_MUTATIONS - 1 };

extern const struct mutation mutations[MAX_MUTATIONS];
