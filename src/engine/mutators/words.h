/* A dictionary of tokens to insert into inputs. */
#pragma once

#include "engine/corpus/input.h"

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

/* Adds the text constants of an ELF file. */
void words_add_file_strings(struct words *words, const char *path);

/* Empty when the list is. */
static inline struct span words_pick(const struct words *words, struct rng *rng) {
    size_t index = rng_below(rng, words->count);
    return (struct span){words->text + words->list[index].offset, words->list[index].size};
}

/* Inserts a random word, or overwrites bytes or a token with it. False if it does not fit. */
bool words_insert(const struct words *words, struct rng *rng, struct input *input);
