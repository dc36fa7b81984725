/* What a member knows about each edge. */
#ifndef FUZZGATE_ENGINE_COVERAGE_H
#define FUZZGATE_ENGINE_COVERAGE_H

#include "engine/counters.h"

struct edge {
    uint32_t owner;      /* 1 + the queue entry that takes this edge most cheaply */
    uint32_t owner_cost; /* that entry's size and time, as one figure */
    uint32_t samples;    /* how many sampled executions took it */
    uint8_t strikes;     /* how often it was new, and then did not recur */
    uint8_t died;        /* an input that took it has died */
};

struct coverage {
    struct counters counters;
    enum scanner scanner;
    uint8_t *seen; /* the buckets seen, per edge */
    struct edge *edges;
    struct span focus; /* marks for the edges from `program_first` on; mostly empty */
};

void coverage_init(struct coverage *coverage, struct region *region);

/* These read the counters of the execution that has just ended. */

/* Marks its features as seen, and counts the new ones. `owner` may be 0 for none. */
struct absorbed {
    uint32_t edges, features, owned;
    bool focused;
};
struct absorbed coverage_absorb(struct coverage *coverage, uint32_t owner, uint32_t owner_cost);
void coverage_sample(struct coverage *coverage);
/* Whether it took an edge that no earlier input took, living or dead. */
bool coverage_death_is_novel(struct coverage *coverage);
/* Whether the feature is there again. A new edge may come back with any count. */
bool coverage_holds(const struct coverage *coverage, struct feature feature);

/* A feature that keeps failing to recur is unstable, and stops counting as new. */
void coverage_strike(struct coverage *coverage, struct feature feature);

#endif
