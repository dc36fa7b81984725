/* Compares what two implementations said, with their ids mapped and masked fields left out. */
#ifndef FUZZGATE_MODEL_DIFFERENCE_H
#define FUZZGATE_MODEL_DIFFERENCE_H

#include "model/names.h"

struct difference {
    const struct value *values[2]; /* NULL where it is absent */
    struct value *path;            /* keys and indexes, from the outside in */
};

struct comparison {
    struct arena *arena;
    const struct model *model;
    const struct names *names[2];
};

/* True if there is one. */
bool difference_find(const struct comparison *comparison, const struct value *a,
                     const struct value *b, struct difference *difference);
/* "tasks[0].status" */
const char *difference_path(struct arena *arena, const struct difference *difference);

#endif
