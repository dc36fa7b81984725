/* Compares what two implementations said, with their ids mapped and masked fields left out. */
#pragma once

#include "kinds/model/player/names.h"

struct difference {
    const struct value *values[2]; /* NULL where it is absent */
    struct value *path;            /* keys and indexes, from the outside in */
    size_t first_unlike;           /* the index where two lists of other lengths part */
    /* If a list on the way has the same items in another order, how much of the path lies below it.
     */
    size_t below_order;
};

struct comparison {
    struct arena *arena;
    const struct model *model;
    const struct names *names[2];
    const struct value *mask; /* more fields that are left out; may be NULL */
};

/* True if there is one. */
bool difference_find(const struct comparison *comparison, const struct value *a,
                     const struct value *b, struct difference *difference);
/* "tasks[0].status" */
const char *difference_path(struct arena *arena, const struct difference *difference);
