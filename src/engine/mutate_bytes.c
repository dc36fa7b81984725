/* Changes that know nothing about the target. */
#include "engine/mutations.h"
#include "engine/spellings.h"

enum { SHORT_RANGE_BYTES = 64, SMALL_STEP = 16 };

static uint8_t any_byte(struct rng *rng) {
    uint64_t bits = rng_next(rng);
    switch (bits >> 8 & 3) {
    case 0:
        return (uint8_t)(' ' + (bits >> 16) % 95);
    case 1:
        return bits & 0x400 ? (uint8_t)(bits & 15) : (uint8_t)bits;
    default:
        return (uint8_t)bits;
    }
}

/* Zero, or a value at or beside a power of two, or the negative of one. */
static uint64_t boundary(struct rng *rng, size_t width) {
    uint64_t bits = rng_next(rng);
    if (bits % 8 == 0)
        return rng_below(rng, 3) - 1;
    size_t power = bits & 8 ? 8 * (1 + rng_below(rng, width)) - 1 : rng_below(rng, 8 * width);
    uint64_t value = ((uint64_t)1 << power) + rng_below(rng, 3) - 1;
    return (bits & 0x70) == 0 ? -value : value;
}

bool flip_bit(const struct material *material, struct input *input) {
    if (input->size == 0)
        return false;
    size_t bit = rng_below(material->rng, input->size * 8);
    input->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    return true;
}

bool set_byte(const struct material *material, struct input *input) {
    if (input->size == 0)
        return false;
    input->data[rng_below(material->rng, input->size)] = any_byte(material->rng);
    return true;
}

bool insert_bytes(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    size_t count = rng_one_in(rng, 2) ? 1 : rng_length(rng, 16);
    uint8_t *gap = input_open(input, insertion_point(rng, input), 0, count);
    for (size_t i = 0; gap && i < count; i++)
        gap[i] = any_byte(rng);
    return gap != NULL;
}

bool insert_run(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    size_t at = insertion_point(rng, input), count = rng_length(rng, SHORT_RANGE_BYTES);
    uint8_t byte = at > 0 && rng_one_in(rng, 2) ? input->data[at - 1]
                   : rng_one_in(rng, 2)         ? any_byte(rng)
                                                : (uint8_t)-rng_one_in(rng, 3);
    size_t removed = rng_one_in(rng, 4) ? smaller(count, input->size - at) : 0;
    uint8_t *gap = input_open(input, at, removed, count);
    if (gap)
        memset(gap, byte, count);
    return gap != NULL;
}

bool erase_bytes(const struct material *material, struct input *input) {
    if (input->size == 0)
        return false;
    size_t count = rng_length(material->rng, input->size);
    size_t last = input->size - count;
    return input_open(input, smaller(rng_below(material->rng, last + 2 + last / 8), last), count,
                      0);
}

bool add_to_integer(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    size_t width = (size_t)1 << rng_below(rng, 3);
    if (input->size < width)
        return false;
    uint8_t *at = input->data + rng_below(rng, input->size - width + 1);
    bool big_endian = rng_one_in(rng, 2);
    uint64_t step = rng_length(rng, SMALL_STEP), value = integer_load(at, width, big_endian);
    integer_store(at, width, big_endian, rng_one_in(rng, 2) ? value + step : value - step);
    return true;
}

bool set_boundary_integer(const struct material *material, struct input *input) {
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 4, 4, 8};
    struct rng *rng = material->rng;
    size_t width = widths[rng_below(rng, LENGTH(widths))];
    if (input->size < width)
        return false;
    size_t at = rng_below(rng, input->size - width + 1);
    uint64_t value = rng_one_in(rng, 8) ? input->size - at - width : boundary(rng, width);
    integer_store(input->data + at, width, rng_one_in(rng, 2), value);
    return true;
}

bool change_number_text(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    size_t from = rng_below(rng, input->size + 1), start = from;
    size_t limit = smaller(input->size, from + SHORT_RANGE_BYTES);
    while (start < limit && !is_digit(input->data[start]))
        start++;
    start = start == limit ? from : start;
    size_t end = start;
    uint64_t value = 0;
    while (end < input->size && is_digit(input->data[end]))
        value = value * 10 + (input->data[end++] - '0');
    switch (rng_below(rng, 4)) {
    case 0:
        value += rng_below(rng, 5) - 2;
        break;
    case 1:
        value = rng_length(rng, 1 << 16) - 1;
        break;
    default:
        value = boundary(rng, rng_one_in(rng, 4) ? 8 : 4);
    }
    uint8_t text[SPELLING_MAX_BYTES];
    size_t size = spell(rng_one_in(rng, 8) ? SPELLING_HEX : SPELLING_SIGNED, value, 8, text);
    return input_replace(input, start, end - start, (struct span){text, size});
}

bool copy_within(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    if (input->size == 0)
        return false;
    uint8_t copy[SHORT_RANGE_BYTES];
    size_t count = rng_length(rng, smaller(input->size, sizeof copy));
    size_t from = rng_below(rng, input->size - count + 1);
    memcpy(copy, input->data + from, count);
    size_t at = rng_one_in(rng, 3) ? from : insertion_point(rng, input);
    size_t removed = at != from && rng_one_in(rng, 2) ? smaller(count, input->size - at) : 0;
    return input_replace(input, at, removed, (struct span){copy, count});
}

/* Exchanges two neighbouring ranges, which reorders records of any size. */
bool swap_ranges(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    if (input->size < 2)
        return false;
    uint8_t copy[SHORT_RANGE_BYTES];
    size_t first = rng_length(rng, smaller(input->size - 1, sizeof copy));
    size_t second = rng_length(rng, input->size - first);
    uint8_t *at = input->data + rng_below(rng, input->size - first - second + 1);
    memcpy(copy, at, first);
    memmove(at, at + first, second);
    memcpy(at + second, copy, first);
    return true;
}
