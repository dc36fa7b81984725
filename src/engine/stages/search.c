#include "engine/stages/search.h"

#include "engine/mutators/spellings.h"
#include "engine/stages/checksums.h"
#include "engine/stages/evaluate.h"
#include "engine/stages/tracing.h"

enum { LINEAR_MAX_BYTES = 8, BATCH_ROUNDS = 3, MAX_FIELDS = 4, SECANT_STEPS = 12 };

static struct measurement read_text(const struct text_pair *pair, int input_side) {
    struct span have = text_side(pair, input_side), want = text_side(pair, !input_side);
    struct measurement measurement = {.reached = true};
    for (size_t i = 0; i < want.size; i++)
        measurement.wrong_bits +=
            i < have.size ? (uint32_t)__builtin_popcount(have.data[i] ^ want.data[i]) : 8;
    measurement.wrong_bits += !pair->search && have.size > want.size;
    measurement.have = integer_load(have.data, smaller(have.size, 8), false);
    measurement.want = integer_load(want.data, smaller(want.size, 8), false);
    return measurement;
}

struct measurement read_goal(const struct goal *goal, const struct trace_log *log) {
    const struct compare *compare = trace_log_find(log, &goal->compare);
    if (!compare)
        return (struct measurement){.wrong_bits = UINT32_MAX};
    if (compare->kind == COMPARE_TEXT) {
        struct measurement measurement = read_text(&log->texts[compare->a], goal->input_side);
        measurement.wrong_bits =
            compare_is_equal(compare) ? 0 : (uint32_t)larger(measurement.wrong_bits, 1);
        return measurement;
    }
    uint64_t a = compare->a, b = compare->kind == COMPARE_SWITCH ? goal->wanted_case : compare->b;
    return (struct measurement){true, goal->input_side ? b : a, goal->input_side ? a : b,
                                (uint32_t)__builtin_popcountll(a ^ b)};
}

void search_reset(struct search *search) {
    input_set(search->candidate, input_span(&search->fuzzer->solver->base));
}

struct measurement search_measure(struct search *search) {
    struct fuzzer *fuzzer = search->fuzzer;
    if (solver_is_late(fuzzer) && !search->solved)
        search->budget = 0;
    if (search->budget == 0)
        return (struct measurement){.wrong_bits = UINT32_MAX};
    search->budget--;
    uint32_t means = MEAN_BIT(MEAN_SOLVE);
    tracer.wanted_mode = TRACE_WATCHED;
    enum outcome outcome = execute_repaired(fuzzer, search->candidate, &means);
    struct measurement measurement = read_goal(search->goal, tracer.log);
    count_execution(fuzzer, outcome, means, 0);
    if (measurement.wrong_bits == 0 || fuzzer->scan.novel_count) {
        tracer.wanted_mode = TRACE_FEEDBACK;
        solver_try(fuzzer, means);
    }
    if (measurement.wrong_bits == 0) {
        search->solved = true;
        search->budget = 0;
    }
    return measurement;
}

/* Gaussian elimination over GF(2): each row is what flipping a set of input bits does. */
void search_linear_bits(struct search *search) {
    const struct goal *goal = search->goal;
    size_t count = smaller(goal->tainted_count, LINEAR_MAX_BYTES);
    const uint32_t *offsets = goal->tainted + goal->tainted_count - count;
    struct measurement start = search_measure(search);
    if (count < 2 || !start.reached)
        return;
    struct {
        uint64_t effect, flips;
    } rows[64] = {{0, 0}};
    for (size_t bit = 0; bit < 8 * count; bit++) {
        search_reset(search);
        search->candidate->data[offsets[bit / 8]] ^= (uint8_t)(1 << bit % 8);
        struct measurement measurement = search_measure(search);
        uint64_t effect = measurement.have ^ measurement.want ^ start.have ^ start.want,
                 flips = 1ULL << bit;
        while (measurement.reached && effect) {
            int top = 63 - __builtin_clzll(effect);
            if (!rows[top].effect) {
                rows[top].effect = effect;
                rows[top].flips = flips;
                break;
            }
            effect ^= rows[top].effect;
            flips ^= rows[top].flips;
        }
    }
    uint64_t wrong = start.have ^ start.want, flips = 0;
    for (int top = 63; top >= 0; top--)
        if (wrong >> top & 1) {
            wrong ^= rows[top].effect;
            flips ^= rows[top].flips;
        }
    search_reset(search);
    for (size_t i = 0; i < count; i++)
        search->candidate->data[offsets[i]] ^= (uint8_t)(flips >> 8 * i);
    search_measure(search);
}

enum metric { METRIC_BITS, METRIC_LOW_BITS, METRIC_DIFFERENCE, METRIC_COUNT };

static uint64_t distance(const struct search *search, struct measurement measurement,
                         enum metric metric) {
    if (!measurement.reached)
        return UINT64_MAX;
    if (metric == METRIC_BITS || measurement.have == measurement.want)
        return measurement.wrong_bits;
    if (metric == METRIC_LOW_BITS) /* carries run upwards, so low bits are settled first */
        return 64 - (uint64_t)__builtin_ctzll(measurement.have ^ measurement.want);
    int64_t difference =
        sign_extend(measurement.have - measurement.want, search->goal->compare.width);
    return difference < 0 ? -(uint64_t)difference : (uint64_t)difference;
}

/* Tries each value of one byte, and leaves the best in place. If the first few do not reach the
 * compare, the byte is taken for a digit of some encoding, and only text is tried. */
static uint64_t batch(struct search *search, size_t offset, enum metric metric, uint64_t best) {
    struct input *candidate = search->candidate;
    if (offset >= candidate->size)
        return best;
    uint8_t best_value = candidate->data[offset];
    size_t missed = 0;
    for (unsigned step = 0; step < 256 && search->budget && offset < candidate->size; step++) {
        uint8_t value = (uint8_t)(step + 0x80);
        if (step >= 8 && missed >= 8 && (value < ' ' || value > '~') &&
            search->goal->tainted_count > 1)
            continue;
        candidate->data[offset] = value;
        struct measurement measurement = search_measure(search);
        missed += step < 8 && !measurement.reached;
        if (distance(search, measurement, metric) < best) {
            best = distance(search, measurement, metric);
            best_value = value;
        }
    }
    if (!search->solved)
        candidate->data[offset] = best_value;
    return best;
}

void search_bytewise(struct search *search) {
    const struct goal *goal = search->goal;
    bool text = goal->compare.kind == COMPARE_TEXT;
    size_t count = goal->tainted_count;
    if (text)
        search->budget = larger(search->budget, 256 * count);
    for (enum metric metric = 0; metric < (text || count == 1 ? 1 : METRIC_COUNT); metric++) {
        search_reset(search);
        uint64_t best = distance(search, search_measure(search), metric);
        for (size_t round = 0; round < (count == 1 ? 1 : BATCH_ROUNDS); round++) {
            uint64_t before = best;
            for (size_t i = 0, idle = 0; i < count && idle < 4; i++) {
                uint64_t now =
                    batch(search, goal->tainted[round % 2 ? count - 1 - i : i], metric, best);
                idle = now < best || text ? 0 : idle + 1;
                best = now;
            }
            if (best == before)
                break;
        }
        /* Evaluates the closest candidate, which the progress feedback may keep. */
        tracer.wanted_mode = TRACE_FEEDBACK;
        if (!search->solved)
            solver_try(search->fuzzer, MEAN_BIT(MEAN_SOLVE));
    }
}

/* A number in the solver's base. */
struct field {
    size_t at, size;
    enum spelling spelling;
    uint64_t value, largest;
};

static struct measurement measure_at(struct search *search, const struct field *field,
                                     uint64_t value) {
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
        return (struct measurement){.wrong_bits = UINT32_MAX};
    return search_measure(search);
}

/* Once the operands are equal, it also tries both neighbours, which flip a < or a >. */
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
static void solve_line(struct search *search, const struct field *field, struct measurement here) {
    size_t width = search->goal->compare.width;
    int64_t step = field->value == field->largest ? -1 : 1;
    struct measurement there = measure_at(search, field, field->value + (uint64_t)step);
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

static bool is_below(const struct compare *compare, struct measurement measurement,
                     bool with_sign) {
    if (compare->kind == COMPARE_REAL)
        return real_of(measurement.have, compare->width) <
               real_of(measurement.want, compare->width);
    return with_sign ? sign_extend(measurement.have, compare->width) <
                           sign_extend(measurement.want, compare->width)
                     : measurement.have < measurement.want;
}

/* Steps away from `near` in growing strides until the operands change order, then bisects the last
 * stride. A value that does not reach the compare counts as too far. */
static void bisect(struct search *search, const struct field *field, uint64_t near, bool upwards,
                   bool with_sign) {
    const struct compare *compare = &search->goal->compare;
    struct measurement start = measure_at(search, field, near);
    bool below = is_below(compare, start, with_sign), bracketed = false;
    uint64_t room = upwards ? field->largest - near : near, stride = 1;
    while (start.reached && room > 0 && search->budget) {
        stride = bracketed ? room / 2 + room % 2 : smaller(stride, room);
        uint64_t value = upwards ? near + stride : near - stride;
        struct measurement measurement = measure_at(search, field, value);
        if (measurement.wrong_bits == 0) {
            search->budget = 1;
            try_value(search, field, value);
        } else if (!measurement.reached || is_below(compare, measurement, with_sign) != below) {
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
    struct measurement here = measure_at(search, field, field->value);
    bool real = search->goal->compare.kind == COMPARE_REAL;
    if (!here.reached)
        return;
    if (!real)
        solve_line(search, field, here);
    /* The bytewise search tries all values of a single byte anyway. */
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

static struct measurement measure_real(struct search *search, size_t at, size_t size,
                                       double value) {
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
        struct measurement measurement = measure_real(search, at, size, x[i % 2]);
        if (!measurement.reached)
            return;
        error[i % 2] = real_of(measurement.have, width) - real_of(measurement.want, width);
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
    struct span base = input_span(&search->fuzzer->solver->base);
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
    struct span base = input_span(&search->fuzzer->solver->base);
    for (enum spelling order = SPELLING_LITTLE; end - at <= 8 && order <= (end - at > 1); order++) {
        struct field field = {at, end - at, order, integer_load(base.data + at, end - at, order),
                              width_mask(end - at)};
        solve_field(search, &field);
    }
    if (!fuzzer_uses(search->fuzzer, MEAN_SPELLINGS))
        return;
    if (search->goal->compare.kind == COMPARE_REAL && is_digit(base.data[end - 1]))
        solve_real_text(search, at, end - at);
    /* A single byte is decoded as a number only if it is a digit or an operand exceeds 255. */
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
    for (size_t first = 0, last; first < goal->tainted_count && fields++ < MAX_FIELDS;
         first = last + 1) {
        for (last = first;
             last + 1 < goal->tainted_count && goal->tainted[last + 1] == goal->tainted[last] + 1;)
            last++;
        size_t at = goal->tainted[first], end = goal->tainted[last] + 1;
        solve_run(search, at, end);
        /* Neighbouring fields that are added or multiplied show as one run. */
        for (size_t size = 4; size >= 2; size /= 2)
            if (end - at > size && end - at <= 16 && (end - at) % size == 0) {
                solve_run(search, at, at + size);
                solve_run(search, end - size, end);
            }
    }
}
