#include "engine/mutators/text_mutations.h"

enum {
    COPY_MAX_BYTES = 256,
    OPERAND_MAX_UNITS = 24,
    MAX_OPEN_BRACKETS = 16,
    OPEN_SEARCH_BYTES = 256
};

/* The start of a random token, or the end of the input. False if the input is no text there. */
static bool pick_token(struct rng *rng, const struct input *input, size_t *start) {
    size_t at = rng_below(rng, input->size + 1);
    if (!is_text_near(input_span(input), at))
        return false;
    *start = token_start(input_span(input), at);
    return true;
}

static struct span pick_phrase(const struct mutation_sources *sources, enum phrase_key key,
                               uint8_t first, uint8_t second) {
    return phrases_pick(sources->phrases, sources->pool, key, first, second, sources->rng);
}

/* Adds a space wherever two words would run together. */
static bool put(struct input *input, struct range range, struct span text) {
    if (text.size == 0)
        return false;
    size_t before =
        range.start > 0 && is_word_byte(input->data[range.start - 1]) && is_word_byte(text.data[0]);
    size_t after = range.end < input->size && is_word_byte(input->data[range.end]) &&
                   is_word_byte(text.data[text.size - 1]);
    size_t size = before + text.size + after;
    uint8_t *gap = input_open(input, range.start, range.end - range.start, size);
    if (!gap)
        return false;
    gap[0] = gap[size - 1] = ' ';
    memcpy(gap + before, text.data, text.size);
    return true;
}

static struct span copy_range(const struct input *input, struct range range,
                              uint8_t copy[COPY_MAX_BYTES]) {
    size_t size = range.end - range.start <= COPY_MAX_BYTES ? range.end - range.start : 0;
    return (struct span){memcpy(copy, input->data + range.start, size), size};
}

/* A word of the same input names the same variable, table or anchor again. */
static struct span word_of(struct rng *rng, const struct input *input,
                           uint8_t copy[COPY_MAX_BYTES]) {
    struct span text = input_span(input);
    for (int tries = 0; tries < 3; tries++) {
        size_t start = token_start(text, rng_below(rng, text.size));
        if (start < text.size && is_letter(text.data[start]))
            return copy_range(input, units_from(text, start, 1), copy);
    }
    return (struct span){0};
}

static struct span any_word(const struct mutation_sources *sources, const struct input *input,
                            uint8_t copy[COPY_MAX_BYTES]) {
    struct rng *rng = sources->rng;
    switch (rng_below(rng, 4)) {
    case 0:
        return word_of(rng, input, copy);
    case 1:
        return pick_phrase(sources, PHRASE_LIKE, CLASS_WORD, 0);
    default:
        return words_pick(sources->dictionary->count && rng_one_in(rng, 2) ? sources->dictionary
                                                                           : sources->strings,
                          rng);
    }
}

bool replace_unit(const struct mutation_sources *sources, struct input *input) {
    size_t start;
    if (!pick_token(sources->rng, input, &start))
        return false;
    uint8_t copy[COPY_MAX_BYTES], class = class_after(input_span(input), start);
    struct span other = class == CLASS_WORD ? any_word(sources, input, copy)
                                            : pick_phrase(sources, PHRASE_LIKE, class, 0);
    return put(input, units_from(input_span(input), start, 1), other);
}

bool replace_phrase(const struct mutation_sources *sources, struct input *input) {
    struct span text = input_span(input);
    size_t start;
    if (!pick_token(sources->rng, input, &start))
        return false;
    struct range range = units_from(text, start, rng_length(sources->rng, 8) - 1);
    return put(input, range,
               pick_phrase(sources, PHRASE_BETWEEN, class_before(text, start),
                           class_after(text, range.end)));
}

/* A word, a number or a string, or all that a pair of brackets holds. */
static bool pick_operand(struct rng *rng, const struct input *input, struct range *range) {
    struct span text = input_span(input);
    for (size_t tries = 0, start; tries < 4 && pick_token(rng, input, &start); tries++) {
        uint8_t left = class_before(text, start), first = class_after(text, start);
        bool plain = first == CLASS_WORD || first == CLASS_NUMBER || is_quote(first);
        if (closer_of(left) && (!plain || rng_one_in(rng, 2)))
            *range = units_from(text, start, OPERAND_MAX_UNITS);
        else if (plain && left != '.')
            *range = units_from(text, start, 1);
        else
            continue;
        return true;
    }
    return false;
}

bool replace_operand(const struct mutation_sources *sources, struct input *input) {
    struct range range;
    return pick_operand(sources->rng, input, &range) &&
           put(input, range, pick_phrase(sources, PHRASE_OPERAND, 0, 0));
}

bool continue_phrase(const struct mutation_sources *sources, struct input *input) {
    size_t at = input->size;
    if (rng_one_in(sources->rng, 2) ? !pick_token(sources->rng, input, &at)
                                    : !is_text_near(input_span(input), at))
        return false;
    return put(input, (struct range){at, at},
               pick_phrase(sources, PHRASE_AFTER, class_before(input_span(input), at), 0));
}

/* Makes the input, or one of its operands, an operand of a phrase: x becomes f(1, x). */
bool embed_in_phrase(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    struct range inner = {0, input->size}, hole;
    if (!is_text_near(input_span(input), 0) ||
        (rng_one_in(rng, 2) && !pick_operand(rng, input, &inner)))
        return false;
    uint8_t copy[COPY_MAX_BYTES], joined[2 * COPY_MAX_BYTES];
    struct input outer = {.data = joined, .capacity = sizeof joined};
    input_set(&outer, pick_phrase(sources, PHRASE_OPERAND, 0, 0));
    return pick_operand(rng, &outer, &hole) && hole.end - hole.start < outer.size &&
           put(&outer, hole, copy_range(input, inner, copy)) &&
           put(input, inner, input_span(&outer));
}

/* A trimmed input ends where the parser showed something new. Only a complete one gets further. */
bool close_brackets(const struct mutation_sources *sources, struct input *input) {
    uint8_t closers[MAX_OPEN_BRACKETS];
    size_t first = sizeof closers;
    struct span text = input_span(input);
    if (!is_text_near(text, text.size))
        return false;
    size_t end = rng_one_in(sources->rng, 2) ? text.size : token_start(text, text.size - 1);
    for (size_t at = end - smaller(end, OPEN_SEARCH_BYTES); at < end; at++) {
        if (closer_of(text.data[at]) && first > 0)
            closers[--first] = closer_of(text.data[at]);
        else if (first < sizeof closers && text.data[at] == closers[first])
            first++;
    }
    return put(input, (struct range){end, text.size},
               (struct span){closers + first, sizeof closers - first});
}
