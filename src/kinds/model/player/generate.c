#include "kinds/model/player/generate.h"

#include <math.h>

enum { SEEN_RARITY = 8, LONG_STRING = 300, BIG_NUMBERS = 4, FEW_INTEGERS = 16 };

#define TEXT(literal) {literal, sizeof(literal) - 1}

/* They look like indexes, need escapes in a pointer, or mean something to a language. */
static const struct bytes awkward_keys[] = {TEXT(""),
                                            TEXT("-"),
                                            TEXT("-"),
                                            TEXT("0"),
                                            TEXT("1"),
                                            TEXT("01"),
                                            TEXT("1e1"),
                                            TEXT("1_0"),
                                            TEXT("-1"),
                                            TEXT("/"),
                                            TEXT("~"),
                                            TEXT("~1"),
                                            TEXT("a/b"),
                                            TEXT("%25"),
                                            TEXT(" "),
                                            TEXT("\xc3\xa9"),
                                            TEXT("a\0b"),
                                            TEXT("length"),
                                            TEXT("length"),
                                            TEXT("__proto__"),
                                            TEXT("constructor"),
                                            TEXT("prototype"),
                                            TEXT("toString"),
                                            TEXT("valueOf"),
                                            TEXT("hasOwnProperty"),
                                            TEXT("__class__"),
                                            TEXT("keys"),
                                            TEXT("null")};

static const struct bytes awkward_strings[] = {TEXT(""),
                                               TEXT(" "),
                                               TEXT("0"),
                                               TEXT("null"),
                                               TEXT("true"),
                                               TEXT("a\0b"),
                                               TEXT("a\nb"),
                                               TEXT(" a "),
                                               TEXT("\"\\"),
                                               TEXT("\xc3\xa9"),
                                               TEXT("e\xcc\x81"),
                                               TEXT("\xc3\x9f"),
                                               TEXT("\xe2\x80\xa8"),
                                               TEXT("\xf0\x9f\x98\x80"),
                                               TEXT("A"),
                                               TEXT("__proto__")};

static struct bytes letters(struct draw draw, size_t count, size_t alphabet) {
    char *text = arena_take(draw.arena, count + 1);
    for (size_t i = 0; i < count; i++)
        text[i] = (char)('a' + rng_below(draw.rng, alphabet));
    return (struct bytes){text, count};
}

static bool is_free(const struct model *model, struct bytes key) {
    return !value_lists(model->ids, key) && !value_lists(model->mask, key);
}

struct bytes draw_key(struct draw draw) {
    for (size_t length = 1;; length++) {
        struct bytes key =
            rng_one_in(draw.rng, 4) ? DRAW_FROM(draw, awkward_keys) : letters(draw, length, 5);
        if (is_free(draw.model, key))
            return key;
    }
}

size_t draw_edge(struct draw draw, size_t edges, size_t rarity) {
    if (draw.sweep)
        return sweep_edge(draw.sweep, draw.site, edges, rarity);
    return edges && rng_one_in(draw.rng, rarity) ? rng_below(draw.rng, edges) : SIZE_MAX;
}

static const struct value *draw_seen(struct draw draw, enum value_type type) {
    return draw.seen && rng_one_in(draw.rng, SEEN_RARITY) ? seen_of_type(draw.seen, draw.rng, type)
                                                          : NULL;
}

static bool fits(struct bytes text, size_t least, size_t most) {
    size_t characters = 0;
    for (size_t i = 0; i < text.size; i++)
        characters += (unsigned char)text.data[i] >> 6 != 2;
    return characters >= least && characters <= most;
}

const struct value *draw_string_between(struct draw draw, size_t least, size_t most) {
    size_t awkward = LENGTH(awkward_strings), edge = draw_edge(draw, awkward + 2, 5);
    const struct value *seen = edge == SIZE_MAX ? draw_seen(draw, VALUE_STRING) : NULL;
    if (seen && fits(seen->text, least, most))
        return seen;
    if (edge < awkward && fits(awkward_strings[edge], least, most))
        return value_scalar(draw.arena, VALUE_STRING, awkward_strings[edge]);
    size_t usual = rng_length(draw.rng, rng_one_in(draw.rng, 30) ? LONG_STRING : 8),
           length = edge == awkward       ? least
                    : edge == awkward + 1 ? most
                                          : smaller(most, usual + least - (least > 0));
    return value_scalar(draw.arena, VALUE_STRING, letters(draw, length, 26));
}

const struct value *draw_string(struct draw draw) {
    return draw_string_between(draw, 0, LONG_STRING);
}

/* The last few are past 2^53. */
static const char *const edge_numbers[] = {"0",
                                           "-1",
                                           "1.0",
                                           "-0.0",
                                           "0.5",
                                           "0.1",
                                           "0.30000000000000004",
                                           "1e-07",
                                           "1e+21",
                                           "1.7976931348623157e+308",
                                           "5e-324",
                                           "255",
                                           "2147483647",
                                           "2147483648",
                                           "-2147483649",
                                           "4294967296",
                                           "9007199254740991",
                                           "9007199254740993",
                                           "-9007199254740993",
                                           "9223372036854775807",
                                           "18446744073709551617"};

static size_t count_edge_numbers(const struct model *model) {
    return LENGTH(edge_numbers) - (model->big_integers ? 0 : BIG_NUMBERS);
}

const struct value *draw_number(struct draw draw) {
    size_t edge = draw_edge(draw, count_edge_numbers(draw.model), 6);
    if (edge != SIZE_MAX)
        return value_scalar(draw.arena, VALUE_NUMBER, bytes_of(edge_numbers[edge]));
    const struct value *seen = draw_seen(draw, VALUE_NUMBER);
    if (seen)
        return seen;
    if (rng_one_in(draw.rng, 10))
        return value_real(draw.arena, ldexp((double)(rng_next(draw.rng) >> 11), -46) - 64);
    return value_integer(draw.arena, (int64_t)rng_length(draw.rng, 16) - 1);
}

/* The ends, their neighbours, and where integer types end. */
static size_t list_edge_integers(int64_t low, int64_t high, int64_t *edges) {
    static const int widths[] = {0, 7, 8, 15, 16, 31, 32};
    size_t count = 0;
    for (int64_t i = 0; i < 2; i++) {
        edges[count++] = low + i;
        edges[count++] = high - i;
    }
    for (size_t i = 0; i < LENGTH(widths); i++) {
        int64_t power = INT64_C(1) << widths[i], near[] = {power - 1, power, -power, -power - 1};
        for (size_t k = 0; k < LENGTH(near); k++)
            if (near[k] > low + 1 && near[k] < high - 1)
                edges[count++] = near[k];
    }
    return count;
}

int64_t draw_integer(struct draw draw, int64_t low, int64_t high) {
    uint64_t span = (uint64_t)high - (uint64_t)low;
    int64_t edges[32];
    size_t count = span < FEW_INTEGERS ? span + 1 : list_edge_integers(low, high, edges),
           edge = draw_edge(draw, count, 6);
    if (edge != SIZE_MAX)
        return span < FEW_INTEGERS ? low + (int64_t)edge : edges[edge];
    /* A limit in the state, such as a balance, is met exactly, or missed by one. */
    const struct value *seen = draw_seen(draw, VALUE_NUMBER);
    double near = seen ? round(number_value(seen->text)) + (double)rng_below(draw.rng, 3) - 1 : NAN;
    if (fabs(near) < 1e15 && (int64_t)near >= low && (int64_t)near <= high)
        return (int64_t)near;
    uint64_t drawn =
        (uint64_t)low + (span == UINT64_MAX ? rng_next(draw.rng) : rng_below(draw.rng, span + 1));
    return (int64_t)drawn;
}

/* A word, an edge case of numbers or strings, or an object with an awkward key; else NULL. */
static const struct value *draw_edge_json(struct draw draw, size_t depth) {
    static const struct value *const words[] = {&value_null, &value_true, &value_false,
                                                &value_empty_list, &value_empty_object};
    size_t simple = LENGTH(words) - (depth ? 0 : 2), numbers = count_edge_numbers(draw.model),
           keys = depth ? LENGTH(awkward_keys) : 0,
           edge = draw_edge(draw, simple + numbers + LENGTH(awkward_strings) + keys, 16);
    if (edge == SIZE_MAX || edge < simple)
        return edge < simple ? words[edge] : NULL;
    if ((edge -= simple) < numbers)
        return value_scalar(draw.arena, VALUE_NUMBER, bytes_of(edge_numbers[edge]));
    if ((edge -= numbers) < LENGTH(awkward_strings))
        return value_scalar(draw.arena, VALUE_STRING, awkward_strings[edge]);
    struct bytes key = awkward_keys[edge - LENGTH(awkward_strings)];
    return is_free(draw.model, key) ? value_with_key(draw.arena, &value_empty_object, key,
                                                     draw_json(draw_unswept(draw), depth - 1))
                                    : NULL;
}

const struct value *draw_json(struct draw draw, size_t depth) {
    static const struct value *const words[] = {&value_null, &value_true, &value_false};
    const struct value *edge = draw.sweep ? draw_edge_json(draw, depth) : NULL;
    if (edge)
        return edge;
    draw = draw_unswept(draw);
    if (!rng_below(draw.rng, 1 + 2 * depth * depth)) {
        size_t kind = rng_below(draw.rng, 4);
        return kind == 0   ? DRAW_FROM(draw, words)
               : kind == 1 ? draw_string(draw)
                           : draw_number(draw);
    }
    struct value *container =
        value_new(draw.arena, rng_one_in(draw.rng, 2) ? VALUE_LIST : VALUE_OBJECT);
    for (size_t count = rng_below(draw.rng, 4); count; count--) {
        struct bytes key = container->type == VALUE_OBJECT ? draw_key(draw) : bytes_of("");
        if (!value_find(container, key))
            value_add(draw.arena, container, key, draw_json(draw, rng_below(draw.rng, depth)));
    }
    return container;
}

const struct value *draw_lookalike(struct draw draw, const struct value *value) {
    static const struct value *const empty[] = {&value_null,       &value_false,
                                                &value_zero,       &value_empty_string,
                                                &value_empty_list, &value_empty_object};
    if (value->count) {
        size_t index = rng_below(draw.rng, value->count);
        return value_with(
            draw.arena, value, index,
            rng_one_in(draw.rng, 4) ? NULL : draw_lookalike(draw, value->items[index].value));
    }
    if (value->type == VALUE_BOOLEAN && rng_one_in(draw.rng, 2))
        return value_integer(draw.arena, value_equal(value, &value_true));
    if (value->type == VALUE_NUMBER && rng_one_in(draw.rng, 2))
        return number_value(value->text) != 0 ? &value_true : &value_false;
    if (value->type <= VALUE_NUMBER && rng_one_in(draw.rng, 2))
        return value_scalar(draw.arena, VALUE_STRING, value->text);
    const struct value *other = DRAW_FROM(draw, empty);
    return value_equal(other, value) ? value_integer(draw.arena, 1) : other;
}

const struct value *draw_damage(struct draw draw, const struct value *container) {
    static const struct value *const wrong[] = {NULL,
                                                NULL,
                                                &value_null,
                                                &value_true,
                                                &value_zero,
                                                &value_empty_string,
                                                &value_empty_list,
                                                &value_empty_object};
    size_t index = rng_below(draw.rng, container->count);
    const struct value *item = container->items[index].value, *damaged = item;
    if (item->count && rng_one_in(draw.rng, 3))
        damaged = draw_damage(draw, item);
    else if (item->count && item->type == VALUE_LIST && rng_one_in(draw.rng, 4))
        damaged = value_with_more(draw.arena, item, item->count, item->items[0]);
    else if (item->type == VALUE_NUMBER && rng_one_in(draw.rng, 2))
        damaged = rng_one_in(draw.rng, 2) ? value_integer(draw.arena, -1) : draw_number(draw);
    else if (item->type == VALUE_STRING && rng_one_in(draw.rng, 3))
        damaged = draw_string(draw);
    while (value_equal(damaged, item))
        damaged = DRAW_FROM(draw, wrong);
    return value_with(draw.arena, container, index, damaged);
}
