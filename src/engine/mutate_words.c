/* Changes that put a known word into the input. */
#include "engine/mutations.h"

static bool replace_token(struct input *input, size_t at, struct span word) {
    size_t start = at, end = at;
    while (start > 0 && is_word_byte(input->data[start - 1]))
        start--;
    while (end < input->size && is_word_byte(input->data[end]))
        end++;
    return input_replace(input, start, end - start, word);
}

/* Sets the word off with a separator, on one side or both. */
static bool insert_separated(struct rng *rng, struct input *input, size_t at, struct span word) {
    uint8_t separator = rng_one_in(rng, 4) ? '\n' : ' ';
    size_t before = at > 0 && is_word_byte(input->data[at - 1]);
    uint8_t *gap = input_open(input, at, 0, before + word.size + 1);
    if (!gap)
        return false;
    gap[0] = gap[before + word.size] = separator;
    memcpy(gap + before, word.data, word.size);
    return true;
}

static bool put_word(struct rng *rng, struct input *input, const struct words *words) {
    struct span word = words_pick(words, rng);
    if (word.size == 0)
        return false;
    size_t at = insertion_point(rng, input);
    switch (rng_below(rng, word.size > 1 && is_word_byte(word.data[0]) ? 7 : 4)) {
    case 0:
    case 1:
        return input_replace(input, at, 0, word);
    case 2:
    case 3:
        return input_replace(input, at, smaller(word.size, input->size - at), word);
    case 4:
        return insert_separated(rng, input, at, word);
    default:
        return replace_token(input, at, word);
    }
}

bool put_dictionary_word(const struct material *material, struct input *input) {
    return put_word(material->rng, input, material->dictionary);
}

bool put_operand(const struct material *material, struct input *input) {
    return put_word(material->rng, input, material->operands);
}

bool put_letter(const struct material *material, struct input *input) {
    return put_word(material->rng, input, material->alphabet);
}

/* A kept input ends where it made progress, so the next step is often one more byte, or another
 * last one. */
bool append_letter(const struct material *material, struct input *input) {
    struct span letter = words_pick(material->alphabet, material->rng);
    uint8_t any = (uint8_t)rng_next(material->rng);
    size_t undone = smaller(input->size, rng_one_in(material->rng, 3));
    return input_replace(input, input->size - undone, undone,
                         letter.size && rng_one_in(material->rng, 2) ? letter
                                                                     : (struct span){&any, 1});
}

bool put_string(const struct material *material, struct input *input) {
    return put_word(material->rng, input, material->strings);
}

bool put_fragment(const struct material *material, struct input *input) {
    return put_word(material->rng, input, material->fragments);
}
