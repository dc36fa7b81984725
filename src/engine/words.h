/* A list of byte strings to put into inputs. */
#ifndef FUZZGATE_ENGINE_WORDS_H
#define FUZZGATE_ENGINE_WORDS_H

#include "engine/basics.h"

enum { WORDS_MAX = 1 << 14, WORDS_TEXT_BYTES = 1 << 20, WORDS_FILTER_BITS = 1 << 20 };

struct words {
    uint32_t count, text_used;
    struct {
        uint32_t offset, size;
    } list[WORDS_MAX];
    uint8_t filter[WORDS_FILTER_BITS / 8];
    uint8_t text[WORDS_TEXT_BYTES];
};

/* False if the word is empty or already there, or the list is full. */
bool words_add(struct words *words, struct span word);

/* Adds the text constants of the running program. */
void words_add_program_strings(struct words *words);

/* Empty when the list is. */
static inline struct span words_pick(const struct words *words, struct rng *rng) {
    size_t index = rng_below(rng, words->count);
    return (struct span){words->text + words->list[index].offset, words->list[index].size};
}

#endif
