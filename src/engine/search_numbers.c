#include "engine/search.h"
#include "engine/spellings.h"

#include <stdlib.h>

enum { MAX_FIELDS = 4, SECANT_STEPS = 12 };

/* A number in the solver's base. */
struct field {
    size_t at, size;
    enum spelling spelling;
    uint64_t value, largest;
};

static struct reading measure_at(struct search *search, const struct field *field, uint64_t value) {
    uint8_t text[2 * SPELLING_MAX_BYTES];
    bool binary = field->spelling <= SPELLING_BIG;
    size_t size = spell(field->spelling, value, binary ? field->size : 8, text);
    /* Leading zeros keep a field of digits at its width. */
    if (size < field->size && field->spelling < SPELLING_VARINT && text[0] != '-') {
        memmove(text + field->size - size, text, size);
        memset(text, '0', field->size - size);
        size = field->size;
    }
    search_reset(search);
    if (!input_replace(search->candidate, field->at, field->size, (struct span){text, size}))
        return (struct reading){.wrong_bits = UINT32_MAX};
    return search_measure(search);
}

/* Once the operands are equal, the values on either side turn a "less" or a "more". */
static void try_value(struct search *search, const struct field *field, uint64_t value) {
    if (search->budget == 0 || measure_at(search, field, value).wrong_bits)
        return;
    for (int step = -1; step <= 1; step += 2) {
        search->budget = 1;
        measure_at(search, field, value + (uint64_t)step);
    }
    search->budget = 0;
}

/* have = slope * value + offset, in whole numbers or modulo the compare's width. */
static void solve_line(struct search *search, const struct field *field, struct reading here) {
    size_t width = search->goal->compare.width;
    int64_t step = field->value == field->largest ? -1 : 1;
    struct reading there = measure_at(search, field, field->value + (uint64_t)step);
    uint64_t gap = here.want - here.have;
    uint64_t slope = (gap - (there.want - there.have)) * (uint64_t)step & width_mask(width);
    if (!there.reached || slope == 0)
        return;
    int64_t signed_gap = sign_extend(gap, width), signed_slope = sign_extend(slope, width);
    if (signed_gap != INT64_MIN)
        try_value(search, field, field->value + (uint64_t)(signed_gap / signed_slope));
    int twos = __builtin_ctzll(slope);
    uint64_t steps = ((gap & width_mask(width)) >> twos) * odd_inverse(slope >> twos);
    try_value(search, field, (field->value + steps) & width_mask(width) >> twos);
}

static bool is_below(const struct compare *compare, struct reading reading, bool with_sign) {
    if (compare->kind == COMPARE_REAL)
        return real_of(reading.have, compare->width) < real_of(reading.want, compare->width);
    return with_sign ? sign_extend(reading.have, compare->width) <
                           sign_extend(reading.want, compare->width)
                     : reading.have < reading.want;
}

/* Strides away from `near` until the operands change order, and halves the last stride. Where the
 * compare is not reached, the stride was too long. */
static void bisect(struct search *search, const struct field *field, uint64_t near, bool upwards,
                   bool with_sign) {
    const struct compare *compare = &search->goal->compare;
    struct reading start = measure_at(search, field, near);
    bool below = is_below(compare, start, with_sign), bracketed = false;
    uint64_t room = upwards ? field->largest - near : near, stride = 1;
    while (start.reached && room > 0 && search->budget) {
        stride = bracketed ? room / 2 + room % 2 : smaller(stride, room);
        uint64_t value = upwards ? near + stride : near - stride;
        struct reading reading = measure_at(search, field, value);
        if (reading.wrong_bits == 0) {
            search->budget = 1;
            try_value(search, field, value);
        } else if (!reading.reached || is_below(compare, reading, with_sign) != below) {
            bracketed = true;
            room = stride - 1;
        } else {
            near = value;
            room -= stride;
            stride = stride > UINT64_MAX / 4 ? stride : stride * 4;
        }
    }
}

static void solve_field(struct search *search, const struct field *field) {
    struct reading here = measure_at(search, field, field->value);
    bool real = search->goal->compare.kind == COMPARE_REAL;
    if (!here.reached)
        return;
    if (!real)
        solve_line(search, field, here);
    /* A single byte is swept whole by the search that follows. */
    if (field->largest <= UINT8_MAX)
        return;
    for (int with_sign = 0; with_sign < (real ? 1 : 2); with_sign++) {
        bisect(search, field, field->value, true, with_sign);
        bisect(search, field, field->value, false, with_sign);
    }
    /* From zero too, on both sides: the present value may be far into an overflow, or a NaN. */
    bisect(search, field, 0, true, false);
    if (field->spelling <= SPELLING_BIG)
        bisect(search, field, real ? field->largest / 2 + 1 : field->largest, real, true);
}

static struct reading measure_real(struct search *search, size_t at, size_t size, double value) {
    uint8_t text[SPELLING_MAX_BYTES];
    search_reset(search);
    input_replace(search->candidate, at, size, (struct span){text, spell_real(value, 8, text)});
    return search_measure(search);
}

/* A decimal fraction in text, by the secant method. */
static void solve_real_text(struct search *search, size_t at, size_t size) {
    size_t width = search->goal->compare.width;
    double x[2] = {1, 2}, error[2] = {0, 0};
    for (size_t i = 0; i < SECANT_STEPS; i++) {
        if (i >= 2) {
            if (error[0] == error[1])
                break;
            x[i % 2] = x[1] - error[1] * (x[1] - x[0]) / (error[1] - error[0]);
        }
        struct reading reading = measure_real(search, at, size, x[i % 2]);
        if (!reading.reached)
            return;
        error[i % 2] = real_of(reading.have, width) - real_of(reading.want, width);
    }
    for (int step = -1; step <= 1; step += 2) {
        search->budget += search->solved;
        measure_real(search, at, size, x[1] * (1 + step * 1e-9));
    }
}

static void solve_spelled(struct search *search, size_t at, size_t end) {
    static const enum spelling spellings[] = {SPELLING_SIGNED,    SPELLING_HEX,
                                              SPELLING_UPPER_HEX, SPELLING_OCTAL,
                                              SPELLING_VARINT,    SPELLING_BIG_VARINT};
    struct span base = input_span(&search->worker->solver->base);
    for (size_t i = 0; i < LENGTH(spellings) && search->budget; i++) {
        struct field field = {.at = at, .spelling = spellings[i], .largest = INT64_MAX};
        size_t room = spellings[i] >= SPELLING_VARINT ? base.size - at : end - at;
        field.size = spelling_read(spellings[i], (struct span){base.data + at, room}, &field.value);
        if (field.size >= end - at && field.size <= SPELLING_MAX_BYTES &&
            field.value <= field.largest)
            solve_field(search, &field);
    }
}

static void solve_run(struct search *search, size_t at, size_t end) {
    struct span base = input_span(&search->worker->solver->base);
    for (enum spelling order = SPELLING_LITTLE; end - at <= 8 && order <= (end - at > 1); order++) {
        struct field field = {at, end - at, order, integer_load(base.data + at, end - at, order),
                              width_mask(end - at)};
        solve_field(search, &field);
    }
    if (!worker_uses(search->worker, MEAN_SPELLINGS))
        return;
    if (search->goal->compare.kind == COMPARE_REAL && is_digit(base.data[end - 1]))
        solve_real_text(search, at, end - at);
    /* A single byte is a number in disguise only if it is compared with more than a byte holds. */
    const struct compare *compare = &search->goal->compare;
    uint64_t other = compare->kind == COMPARE_SWITCH ? search->goal->wanted_case : compare->b;
    if (end - at > 1 || (compare->a | other) > UINT8_MAX || is_digit(base.data[at]))
        solve_spelled(search, at, end);
}

void search_numbers(struct search *search) {
    const struct goal *goal = search->goal;
    if (goal->compare.kind == COMPARE_TEXT)
        return;
    size_t fields = 0;
    for (size_t first = 0, last; first < goal->influence_count && fields++ < MAX_FIELDS;
         first = last + 1) {
        for (last = first; last + 1 < goal->influence_count &&
                           goal->influences[last + 1] == goal->influences[last] + 1;)
            last++;
        size_t at = goal->influences[first], end = goal->influences[last] + 1;
        solve_run(search, at, end);
        /* Neighbouring fields that are added or multiplied show as one run. */
        for (size_t size = 4; size >= 2; size /= 2)
            if (end - at > size && end - at <= 16 && (end - at) % size == 0) {
                solve_run(search, at, at + size);
                solve_run(search, end - size, end);
            }
    }
}
