/* The edge counters that the compiler put into the target, and the vector scan over them. */
#pragma once

#include "engine/basics.h"

enum { COUNTER_GROUP_BYTES = 64, COUNTERS_MAX_BLOCKS = 512, SCAN_MAX_FEATURES = 32 };

/* One module's counters. `first` is the number of its first edge, a multiple of the group size. */
struct counter_block {
    uint8_t *counters;
    size_t count, first;
};

struct counters {
    struct counter_block blocks[COUNTERS_MAX_BLOCKS];
    size_t block_count, edge_limit;
};

/* An edge and its hit-count bucket, which is one of eight bits. */
struct feature {
    uint32_t edge;
    uint8_t bucket;
};

struct scan {
    uint64_t path; /* a hash of the set of edges */
    size_t groups; /* how many groups of counters were touched: a measure of work */
    size_t novel_count;
    struct feature novel[SCAN_MAX_FEATURES];
};

enum scanner { SCANNER_PORTABLE, SCANNER_VECTOR, SCANNER_AVX2 };

static inline size_t counters_rounded(size_t count) {
    return (count + COUNTER_GROUP_BYTES - 1) & ~(size_t)(COUNTER_GROUP_BYTES - 1);
}

/* Adds the counters of the program's own file. Those of the compiler start at edge 0. */
void counters_find(struct counters *counters);
/* Adding a block twice changes nothing. */
void counters_add(struct counters *counters, struct counter_block block);
uint8_t counters_at(const struct counters *counters, size_t edge);
size_t counters_total(const struct counters *counters);
void counters_clear(const struct counters *counters);
/* Sets `marks[i]` for each edge `i` whose counter is not zero. */
void counters_mark(const struct counters *counters, uint8_t *marks, size_t most);
uint8_t counter_bucket(uint8_t count);

/* The fastest scanner that this processor has. */
enum scanner scanner_best(void);

/* In one pass, hashes the path, clears the counters and lists their features that are missing from
 * `seen`, which has a byte per edge. */
void counters_scan(const struct counters *counters, enum scanner scanner, const uint8_t *seen,
                   struct scan *scan);
