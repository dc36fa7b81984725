#include "engine/feedback/coverage.h"

enum { FLAKES_UNTIL_UNSTABLE = 4, SLOW_TRIES = 4 };

struct walk {
    const struct counter_block *block, *end;
    size_t at;
};

static struct walk walk_start(const struct coverage *coverage) {
    const struct counters *counters = &coverage->counters;
    return (struct walk){counters->blocks, counters->blocks + counters->block_count, 0};
}

/* Steps to the next counter that is not zero. */
static inline bool walk_next(struct walk *walk, size_t *edge, uint8_t *count) {
    for (; walk->block < walk->end; walk->block++, walk->at = 0) {
        const uint8_t *counters = walk->block->counters;
        size_t at = walk->at, limit = walk->block->count;
        for (uint64_t word; at + sizeof word <= limit; at += sizeof word) {
            memcpy(&word, counters + at, sizeof word);
            if (word) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
                at += (size_t)__builtin_ctzll(word) / 8;
#endif
                break;
            }
        }
        while (at < limit && !counters[at])
            at++;
        if (at < limit) {
            *edge = walk->block->first + at;
            *count = counters[at];
            walk->at = at + 1;
            return true;
        }
    }
    return false;
}

void coverage_init(struct coverage *coverage, struct module_table *modules, struct region *region) {
    counters_find(&coverage->counters);
    coverage->own_count = counters_total(&coverage->counters);
    modules_attach(&coverage->counters, modules);
    coverage->scanner = scanner_best();
    coverage->seen = region_take(region, modules->edge_capacity);
    coverage->saved = region_take(region, modules->edge_capacity);
    coverage->edges = region_take(region, modules->edge_capacity * sizeof(struct edge));
}

static void mark_reached(const struct coverage *coverage, size_t edge) {
    if (!coverage->seen[edge] && edge < coverage->reached_count)
        coverage->reached[edge] = 1;
}

struct merge_result coverage_merge(struct coverage *coverage, uint32_t top_rated,
                                   uint32_t top_rated_cost) {
    struct merge_result merged = {0};
    size_t index;
    uint8_t count;
    for (struct walk walk = walk_start(coverage); walk_next(&walk, &index, &count);) {
        struct edge *edge = &coverage->edges[index];

        mark_reached(coverage, index);
        merged.edges += coverage->seen[index] == 0;
        merged.features += !(coverage->seen[index] & counter_bucket(count));
        coverage->seen[index] |= counter_bucket(count);
        if (top_rated && (!edge->top_rated || top_rated_cost < edge->top_rated_cost)) {
            merged.top_rated++;
            edge->top_rated = top_rated;
            edge->top_rated_cost = top_rated_cost;
        }
    }
    if (coverage->focus)
        merged.level = focus_level_taken(coverage->focus_map, &coverage->counters);
    modules_note_opened();
    return merged;
}

void coverage_save(struct coverage *coverage) {
    for (struct walk walk = walk_start(coverage); walk.block < walk.end; walk.block++)
        memcpy(coverage->saved + walk.block->first, walk.block->counters, walk.block->count);
}

void coverage_restore(struct coverage *coverage) {
    for (struct walk walk = walk_start(coverage); walk.block < walk.end; walk.block++)
        memcpy(walk.block->counters, coverage->saved + walk.block->first, walk.block->count);
}

void coverage_sample(struct coverage *coverage) {
    size_t index;
    uint8_t count;
    for (struct walk walk = walk_start(coverage); walk_next(&walk, &index, &count);)
        coverage->edges[index].samples += coverage->edges[index].samples != UINT32_MAX;
}

bool coverage_crash_is_novel(struct coverage *coverage) {
    bool novel = false;
    size_t index;
    uint8_t count;
    for (struct walk walk = walk_start(coverage); walk_next(&walk, &index, &count);) {
        mark_reached(coverage, index);
        novel |= !coverage->seen[index] && !coverage->edges[index].crashed;
        coverage->edges[index].crashed = 1;
    }
    return novel;
}

bool coverage_slow_input_is_novel(struct coverage *coverage) {
    bool novel = false;
    size_t index;
    uint8_t count;
    for (struct walk walk = walk_start(coverage); walk_next(&walk, &index, &count);) {
        bool is_due = !coverage->seen[index] && coverage->edges[index].slow < SLOW_TRIES;
        coverage->edges[index].slow += is_due;
        novel |= is_due;
    }
    return novel;
}

bool coverage_has_feature(const struct coverage *coverage, struct feature feature) {
    uint8_t bucket = counter_bucket(counters_at(&coverage->counters, feature.edge));
    return coverage->seen[feature.edge] && feature.bucket ? bucket == feature.bucket : bucket != 0;
}

bool coverage_claim_rarest(struct coverage *coverage, uint32_t top_rated, uint32_t *edge) {
    struct edge *rarest = NULL, *end = coverage->edges + coverage->counters.edge_limit;
    for (struct edge *one = coverage->edges; one < end; one++)
        if (one->top_rated == top_rated && !one->isolated &&
            (!rarest || one->samples < rarest->samples))
            rarest = one;
    if (!rarest)
        return false;
    rarest->isolated = 1;
    *edge = (uint32_t)(rarest - coverage->edges);
    return true;
}

void coverage_mark_flaky(struct coverage *coverage, struct feature feature) {
    struct edge *edge = &coverage->edges[feature.edge];
    if (edge->flakes < FLAKES_UNTIL_UNSTABLE)
        edge->flakes++;
    else
        coverage->seen[feature.edge] |= feature.bucket;
}
