#include "engine/mutators/phrases.h"

enum { STARTS_PER_INPUT = 48, PHRASE_MAX_UNITS = 8, PHRASE_MAX_BYTES = 128 };

struct lesson {
    struct phrases *phrases;
    struct span text;
    uint32_t offset; /* of the text in the pool */
    struct rng *rng;
};

static size_t shelf_number(enum phrase_key key, uint8_t first, uint8_t second) {
    return mix(key, (uint64_t)first << 8 | second) % PHRASE_SHELVES;
}

static void file_phrase(const struct lesson *lesson, struct range range, uint64_t hash,
                        size_t number) {
    struct shelf *shelf = &lesson->phrases->shelves[number];
    if (!bit_claim(lesson->phrases->filter, mix(hash, number) % PHRASE_FILTER_BITS))
        return;
    size_t place = shelf->count < PHRASES_PER_SHELF ? shelf->count++
                                                    : rng_below(lesson->rng, PHRASES_PER_SHELF);
    shelf->items[place] = (struct phrase){lesson->offset + (uint32_t)range.start,
                                          (uint32_t)(range.end - range.start)};
}

static bool starts_value(uint8_t class) {
    return class == CLASS_WORD || class == CLASS_NUMBER || is_quote(class) || closer_of(class);
}

static bool ends_value(uint8_t class) {
    return class == CLASS_WORD || class == CLASS_NUMBER || is_quote(class) || is_closer(class);
}

static void learn_from(const struct lesson *lesson, size_t start) {
    struct span text = lesson->text;
    uint8_t left = class_before(text, start), first = class_after(text, start);
    struct range range = {start, start};
    for (size_t units = 0, end; units < PHRASE_MAX_UNITS; units++) {
        end = unit_end(text, range.end);
        if (end == range.end || end - start > PHRASE_MAX_BYTES)
            return;
        range.end = end;
        uint64_t hash = hash_span((struct span){text.data + start, end - start});
        uint8_t right = class_after(text, end);
        file_phrase(lesson, range, hash, shelf_number(PHRASE_BETWEEN, left, right));
        file_phrase(lesson, range, hash, shelf_number(PHRASE_AFTER, left, 0));
        if (units == 0)
            file_phrase(lesson, range, hash, shelf_number(PHRASE_LIKE, first, 0));
        if (starts_value(first) && ends_value(class_before(text, end)) && !ends_value(left) &&
            left != '.' && !starts_value(right))
            file_phrase(lesson, range, hash, shelf_number(PHRASE_OPERAND, 0, 0));
    }
}

void phrases_learn(struct phrases *phrases, const struct pool *pool, struct record record,
                   struct rng *rng) {
    struct span text = {pool->data + record.offset, record.size};
    struct lesson lesson = {phrases, text, record.offset, rng};
    size_t stride = 1 + text.size / STARTS_PER_INPUT, printable = 0, sampled = 0;
    for (size_t at = rng_below(rng, stride), last = SIZE_MAX; at < text.size; at += stride) {
        printable += is_printable(text.data[at]);
        sampled++;
        size_t start = is_text_near(text, at) ? token_start(text, at) : last;
        if (start != last && text.data[start] != ' ')
            learn_from(&lesson, start);
        last = start;
    }
    phrases->inputs++;
    phrases->texts += printable * 4 > sampled * 3;
}

struct span phrases_pick(const struct phrases *phrases, const struct pool *pool,
                         enum phrase_key key, uint8_t first, uint8_t second, struct rng *rng) {
    const struct shelf *shelf = &phrases->shelves[shelf_number(key, first, second)];
    struct phrase phrase = shelf->items[rng_below(rng, shelf->count)];
    return (struct span){pool->data + phrase.offset, phrase.size};
}
