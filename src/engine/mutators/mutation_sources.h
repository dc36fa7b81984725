/* What mutations draw on. */
#pragma once

#include "engine/corpus/queue.h"
#include "engine/mutators/phrases.h"
#include "engine/mutators/words.h"

struct mutation_sources {
    struct rng *rng;
    struct words *dictionary;     /* the user's */
    struct words *operands;       /* of compares, two bytes and longer */
    struct words *compared_bytes; /* single bytes that the target compares with */
    struct words *strings;        /* of the program */
    struct words *fragments;      /* edits that led to a new edge */
    const struct queue *queue;
    const struct pool *pool;
    struct phrases *phrases;
    size_t edited; /* where the input first differs from its parent, or 0 */
};
