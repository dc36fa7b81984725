#include "engine/coverage.h"

enum { STRIKES_UNTIL_UNSTABLE = 4 };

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

void coverage_init(struct coverage *coverage, struct region *region) {
    counters_find(&coverage->counters);
    coverage->scanner = scanner_best();
    coverage->seen = region_take(region, coverage->counters.edge_limit);
    coverage->edges = region_take(region, coverage->counters.edge_limit * sizeof(struct edge));
}

struct absorbed coverage_absorb(struct coverage *coverage, uint32_t owner, uint32_t owner_cost) {
    struct absorbed absorbed = {0};
    size_t index;
    uint8_t count;
    for (struct walk walk = walk_start(coverage); walk_next(&walk, &index, &count);) {
        struct edge *edge = &coverage->edges[index];
        size_t own = index - coverage->counters.program_first;
        absorbed.focused |= own < coverage->focus.size && coverage->focus.data[own];
        absorbed.edges += coverage->seen[index] == 0;
        absorbed.features += !(coverage->seen[index] & counter_bucket(count));
        coverage->seen[index] |= counter_bucket(count);
        if (owner && (!edge->owner || owner_cost < edge->owner_cost)) {
            absorbed.owned++;
            edge->owner = owner;
            edge->owner_cost = owner_cost;
        }
    }
    return absorbed;
}

void coverage_sample(struct coverage *coverage) {
    size_t index;
    uint8_t count;
    for (struct walk walk = walk_start(coverage); walk_next(&walk, &index, &count);)
        coverage->edges[index].samples += coverage->edges[index].samples != UINT32_MAX;
}

bool coverage_death_is_novel(struct coverage *coverage) {
    bool novel = false;
    size_t index;
    uint8_t count;
    for (struct walk walk = walk_start(coverage); walk_next(&walk, &index, &count);) {
        novel |= !coverage->seen[index] && !coverage->edges[index].died;
        coverage->edges[index].died = 1;
    }
    return novel;
}

bool coverage_holds(const struct coverage *coverage, struct feature feature) {
    uint8_t bucket = counter_bucket(*feature.counter);
    return coverage->seen[feature.edge] ? bucket == feature.bucket : bucket != 0;
}

void coverage_strike(struct coverage *coverage, struct feature feature) {
    struct edge *edge = &coverage->edges[feature.edge];
    if (edge->strikes < STRIKES_UNTIL_UNSTABLE)
        edge->strikes++;
    else
        coverage->seen[feature.edge] |= feature.bucket;
}
