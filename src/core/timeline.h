/* The moments at which a target's edges rose. */
#pragma once

#include "base/memory.h"

struct timeline {
    struct timeline_point {
        double seconds;
        uint64_t edges;
        uint64_t executions; /* known only during the run */
    } *items;
    size_t count, capacity;
};

/* Adds the point if it has more edges than the last. A full timeline drops every second point. */
void timeline_add(struct arena *arena, struct timeline *timeline, struct timeline_point point);
