/* What the kept inputs show of a text language: its words, and its phrases, which are runs of whole
 * units, each filed under the tokens that stood around it. */
#pragma once

#include "engine/mutators/tokens.h"
#include "engine/pool.h"

enum { PHRASE_SHELVES = 1 << 11, PHRASES_PER_SHELF = 127, PHRASE_FILTER_BITS = 1 << 22 };

/* The ways to ask for a phrase. */
enum phrase_key {
    PHRASE_BETWEEN, /* it stood between tokens of two given classes */
    PHRASE_AFTER,   /* it followed a token of a given class */
    PHRASE_LIKE,    /* it is one unit, which starts with a token of a given class */
    PHRASE_OPERAND, /* it starts and ends like a value, and stood between punctuation */
};

/* The text stays in the pool, whose bytes never move. */
struct phrases {
    uint32_t inputs, texts; /* those that it was shown, and those that were nearly all text */
    struct shelf {
        uint64_t count;
        struct phrase {
            uint32_t offset, size;
        } items[PHRASES_PER_SHELF];
    } shelves[PHRASE_SHELVES];
    uint8_t filter[PHRASE_FILTER_BITS / 8];
};

/* Takes a bounded sample of the record's phrases. A full shelf drops one at random. */
void phrases_learn(struct phrases *phrases, const struct pool *pool, struct record record,
                   struct rng *rng);

/* How likely it is that the target reads text, from 0 to 1. */
static inline float phrases_text_share(const struct phrases *phrases) {
    return ((float)phrases->texts + 1) / ((float)phrases->inputs + 2);
}

/* Empty if there is none. A class that `key` does not use is 0. */
struct span phrases_pick(const struct phrases *phrases, const struct pool *pool,
                         enum phrase_key key, uint8_t first, uint8_t second, struct rng *rng);
