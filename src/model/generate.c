#include "model/generate.h"

#include <math.h>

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
                                               TEXT(""),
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

struct bytes draw_key(struct draw draw) {
    for (size_t length = 1;; length++) {
        struct bytes key =
            rng_one_in(draw.rng, 4) ? DRAW_FROM(draw, awkward_keys) : letters(draw, length, 5);
        if (!value_lists(draw.model->ids, key) && !value_lists(draw.model->mask, key))
            return key;
    }
}

const struct value *draw_string(struct draw draw) {
    size_t most = rng_one_in(draw.rng, 30) ? 300 : 8;
    return value_scalar(draw.arena, VALUE_STRING,
                        rng_one_in(draw.rng, 5) ? DRAW_FROM(draw, awkward_strings)
                                                : letters(draw, rng_length(draw.rng, most), 26));
}

const struct value *draw_number(struct draw draw) {
    static const char *const edges[] = {"-1",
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
                                        "9007199254740991"};
    static const char *const big[] = {"9007199254740993", "-9007199254740993",
                                      "9223372036854775807", "18446744073709551617"};
    if (draw.model->big_integers && rng_one_in(draw.rng, 30))
        return value_scalar(draw.arena, VALUE_NUMBER, bytes_of(DRAW_FROM(draw, big)));
    if (rng_one_in(draw.rng, 6))
        return value_scalar(draw.arena, VALUE_NUMBER, bytes_of(DRAW_FROM(draw, edges)));
    if (rng_one_in(draw.rng, 10))
        return value_real(draw.arena, ldexp((double)(rng_next(draw.rng) >> 11), -46) - 64);
    return value_integer(draw.arena, (int64_t)rng_length(draw.rng, 16) - 1);
}

const struct value *draw_json(struct draw draw, size_t depth) {
    static const struct value *const words[] = {&value_null, &value_true, &value_false};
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
