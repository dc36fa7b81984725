/* Decides from paths alone which harness each seed and dictionary in a tree is meant for. */
#pragma once

#include "base/memory.h"

struct input_owner {
    const char *name; /* of its target or its program */
    const char *file; /* that defines the harness, or else one near it */

    struct strings seeds;        /* files */
    struct strings archives;     /* of seeds */
    struct strings dictionaries; /* by their names only, the likeliest first */
    size_t named_dictionaries;   /* how many of those have its name */
};

struct input_owners {
    struct input_owner *items;
    size_t count, capacity;
};

/* Fills in the lists of each owner. `owners` must have every harness of the tree, also those that
 * get no target, so that their inputs go to no other. All paths are relative to the root. */
void input_owners_assign(struct arena *arena, struct strings files, struct input_owners owners);
