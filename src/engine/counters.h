/* The edge counters that the compiler put into the target, and the vector scan over them. */
#ifndef FUZZGATE_ENGINE_COUNTERS_H
#define FUZZGATE_ENGINE_COUNTERS_H

#include "engine/basics.h"

enum { COUNTER_GROUP_BYTES = 64, COUNTERS_MAX_BLOCKS = 256, SCAN_MAX_FEATURES = 32 };

/* One module's counters. `first` is the number of its first edge, a multiple of the group size. */
struct counter_block {
    uint8_t *counters;
    size_t count, first;
};

struct counters {
    struct counter_block blocks[COUNTERS_MAX_BLOCKS];
    size_t block_count, edge_limit;
    size_t program_first; /* the first edge of the program's own file */
};

/* An edge with one of eight ranges of hit counts, as a bit. */
struct feature {
    uint8_t *counter;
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

/* The counters of the modules that are loaded now. */
void counters_find(struct counters *counters);
size_t counters_total(const struct counters *counters);
void counters_clear(const struct counters *counters);
/* Sets the mark of each of the program's own counters that is not zero. */
void counters_mark(uint8_t *marks, size_t most);
uint8_t counter_bucket(uint8_t count);

/* The fastest scanner that this processor has. */
enum scanner scanner_best(void);

/* Clears the counters and lists their features that `seen`, a byte per edge, lacks. */
void counters_scan(const struct counters *counters, enum scanner scanner, const uint8_t *seen,
                   struct scan *scan);

#endif
