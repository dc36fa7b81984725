/* Edge coverage feedback: what one worker build has seen of each edge. */
#pragma once

#include "engine/feedback/focus.h"
#include "engine/feedback/modules.h"

struct edge {
    uint32_t top_rated;      /* 1 + the queue entry that takes this edge most cheaply */
    uint32_t top_rated_cost; /* that entry's size and time, combined */
    uint32_t samples;        /* how many sampled executions took it */
    uint8_t flakes;          /* how often it was new and did not reproduce */
    uint8_t crashed;         /* a crashing input took it */
    uint8_t slow;            /* how many slow inputs took it while it was new */
    uint8_t isolated;        /* its owner has been shrunk for it */
};

struct coverage {
    struct counters counters;
    size_t own_count; /* of the counters in the program's own file */
    enum scanner scanner;
    uint8_t *seen; /* the buckets seen, per edge */
    struct edge *edges;
    uint8_t *saved;                    /* a copy of the counters, for each edge */
    const struct focus_map *focus_map; /* this and the next are NULL without changed code */
    struct focus *focus;
    uint8_t *reached; /* marks for edges that any input took, crashing or not */
    size_t reached_count;
};

void coverage_init(struct coverage *coverage, struct module_table *modules, struct region *region);

/* These read the counters of the execution that has just ended. */

/* Marks its features as seen, and counts the new ones. `top_rated` may be 0 for none. */
struct merge_result {
    uint32_t edges, features, top_rated;
    enum focus_level level;
};
struct merge_result coverage_merge(struct coverage *coverage, uint32_t top_rated,
                                   uint32_t top_rated_cost);
/* Copy the counters to `saved`, and back. */
void coverage_save(struct coverage *coverage);
void coverage_restore(struct coverage *coverage);
void coverage_sample(struct coverage *coverage);
/* Whether it took an edge that no earlier input took, crashing or not. */
bool coverage_crash_is_novel(struct coverage *coverage);
/* Whether a slow input that is still running has taken a new edge. That holds a few times for each
 * edge, because not every input that ends is kept, and some never end. */
bool coverage_slow_input_is_novel(struct coverage *coverage);
/* Whether the feature reproduced. A new edge may do so with any hit count, and so
 * may a feature without a bucket. */
bool coverage_has_feature(const struct coverage *coverage, struct feature feature);

/* Gives the rarest edge that `top_rated` owns, but no edge twice. False if there is none. */
bool coverage_claim_rarest(struct coverage *coverage, uint32_t top_rated, uint32_t *edge);

/* A feature that repeatedly fails to reproduce is unstable, and stops counting as new. */
void coverage_mark_flaky(struct coverage *coverage, struct feature feature);
