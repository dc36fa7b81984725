/* How the project's tests, examples and programs call its functions. */
#pragma once

#include "base/map.h"

struct usage {
    struct arena arena;
    struct map calls; /* by the name of the function */
    uint64_t callers, count;
};

/* `constants` has the names that a harness can use too. */
void usage_add(struct usage *usage, struct bytes source, const struct map *constants);
void usage_release(struct usage *usage);

/* The constant that is most often passed as that argument, or NULL. `share` gets the part of all
 * calls that pass it. */
const char *usage_constant(const struct usage *usage, const char *function, size_t argument,
                           double *share);

/* The number of functions that call `first`, and later `second`. With no `first`, those that call
 * `second` at all. */
uint64_t usage_in_order(const struct usage *usage, const char *first, const char *second);
