/* Which coverage counters show that an instruction ran. Compilers leave out the counter of a block
 * that those around it imply. */
#pragma once

#include "coverage/listing.h"
#include "coverage/parts.h"

/* A function's straight runs of code, each with at most one counter. */
struct blocks {
    struct block {
        uint32_t counter, next[2];
        bool has_predecessor;
        bool dispatches; /* it ends in a jump through a table */
    } *items;
    size_t count, capacity;
};

/* Also sets each instruction's `node` to its block. The counters lie at `counters`. */
struct blocks blocks_find(struct arena *arena, struct listing listing, uint64_t counters,
                          uint64_t counter_count);

/* Sets the part's `before` and `after` for the code of that block. */
void blocks_add_counters(struct arena *arena, struct blocks blocks, uint32_t block,
                         struct part *part);
