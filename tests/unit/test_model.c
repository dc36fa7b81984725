#include "fuzzgate.h"
#include "kinds/model/player/difference.h"
#include "kinds/model/player/generate_patch.h"
#include "kinds/model/player/pointer.h"
#include "kinds/model/player/value_text.h"
#include "unit.h"

#include <math.h>

static struct arena scratch;

static const struct value *parsed(const char *text) {
    return value_parse(&scratch, bytes_of(text), &(const char *){NULL});
}

TEST(replies_are_compared_exactly) {
    static const struct {
        const char *a, *b;
        double tolerance;
        bool same;
    } cases[] = {
        {"9007199254740993", "9007199254740992", 0, false},
        {"0.30000000000000004", "0.3", 0, false},
        {"0.30000000000000004", "0.3", 1e-9, true},
        {"\"a\\u0000b\"", "\"a\\u0000c\"", 0, false},
        {"[]", "{}", 0, false},
        {"{\"x\": null}", "{}", 0, false},
        {"{\"x\": 1, \"y\": 2.0}", "{\"y\": 2, \"x\": 1}", 0, true},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct model model = {.tolerance = cases[i].tolerance};
        const struct names none = {0};
        const struct comparison comparison = {&scratch, &model, {&none, &none}};
        assert_int_equal(difference_find(&comparison, parsed(cases[i].a), parsed(cases[i].b),
                                         &(struct difference){0}),
                         !cases[i].same);
    }
    arena_release(&scratch);
}

TEST(json_stays_exact) {
    static const char *const texts[] = {"18446744073709551617",
                                        "0.30000000000000004",
                                        "\"a\\u0000b\"",
                                        "\"\\ud800\"",
                                        "\"\\ud83d\\ude00\"",
                                        "[]",
                                        "{}",
                                        "{\"a\":null,\"\":[-0.0,1E400]}"};
    static const char *const wrong[] = {"",        "01",      "1.",       "NaN", "[1,]",
                                        "{\"a\"}", "\"\\x\"", "\"\xff\"", "1 1", "\"\n\""};
    for (size_t i = 0; i < LENGTH(texts); i++)
        assert_string_equal(value_print(&scratch, parsed(texts[i]), SIZE_MAX), texts[i]);
    for (size_t i = 0; i < LENGTH(wrong); i++)
        assert_null(parsed(wrong[i]));
    arena_release(&scratch);
}

TEST(values_are_equal_only_when_they_mean_the_same) {
    static const struct {
        const char *a, *b;
        bool equal;
    } cases[] = {{"1", "1.0", true},
                 {"1e21", "1000000000000000000000", true},
                 {"{\"a\":1,\"b\":2}", "{\"b\":2,\"a\":1}", true},
                 {"\"\\u00e9\"", "\"\xc3\xa9\"", true},
                 {"9007199254740993", "9007199254740992", false},
                 {"9007199254740993", "9007199254740992.0", false},
                 {"0.3", "0.30000000000000004", false},
                 {"[]", "{}", false},
                 {"{\"a\":null}", "{}", false},
                 {"1", "true", false},
                 {"\"a\\u0000b\"", "\"a\\u0000c\"", false}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(value_equal(parsed(cases[i].a), parsed(cases[i].b)), cases[i].equal);
    assert_true(numbers_equal(bytes_of("0.3"), bytes_of("0.30000000000000004"), 1e-9));
    assert_false(numbers_equal(bytes_of("1000000000000"), bytes_of("1000000000001"), 1e-9));
    arena_release(&scratch);
}

TEST(what_is_drawn_reads_back_and_has_every_operation) {
    static const char *const names[] = {"add", "remove", "replace", "move", "copy", "test"};
    struct draw draw = {&scratch, &(struct rng){1}, &(struct model){.big_integers = true}};
    unsigned operations = 0, oddities = 0;
    size_t longest = 0;
    for (int round = 0; round < 5000; round++, arena_release(&scratch)) {
        const struct value *patch = draw_patch(draw, draw_json(draw, 3));
        assert_true(value_equal(patch, parsed(value_print(&scratch, patch, SIZE_MAX))));
        longest = larger(longest, patch->count);
        for (size_t i = 0; i < patch->count; i++) {
            const struct value *path = value_get(patch->items[i].value, "path");
            struct pointer pointer =
                pointer_split(&scratch, value_is(path, VALUE_STRING) ? path->text : bytes_of(""));
            for (size_t k = 0; k < LENGTH(names); k++)
                operations |= (unsigned)value_says(value_get(patch->items[i].value, "op"), names[k])
                              << k;
            for (size_t k = 0; k < pointer.count; k++)
                oddities |= 1U << token_oddity(pointer, k);
        }
    }
    assert_int_equal(operations, (1U << LENGTH(names)) - 1);
    assert_int_equal(oddities, (2U << ODD_NOTHING) - 1);
    assert_true(longest >= 3);
}

TEST(closeness_knows_nan_and_infinity) {
    assert_true(fuzzgate_close(NAN, -NAN, 0) && fuzzgate_close(INFINITY, INFINITY, 0) &&
                fuzzgate_close(1e6, 1e6 + 1, 1e-5) && fuzzgate_close(0, 1e-6, 1e-5));
    assert_false(fuzzgate_close(NAN, 1, 1e9) || fuzzgate_close(INFINITY, -INFINITY, 1) ||
                 fuzzgate_close(INFINITY, 1e308, 1) || fuzzgate_close(NAN, INFINITY, 1) ||
                 fuzzgate_close(1, 1.001, 1e-5));
}

TEST(the_provider_stays_in_range) {
    struct fuzzgate_data in = {(const uint8_t *)"ab\0cd\xff\xff\xff\xff\x09", 10};
    char text[8];
    assert_int_equal(fuzzgate_take_int(&in, -2, 2), 2);
    assert_true(fuzzgate_take_real(&in, -1, 3) == 3);
    assert_int_equal(fuzzgate_take_string(&in, text, sizeof text), 2);
    assert_string_equal(text, "ab");
    assert_int_equal(fuzzgate_take_bytes(&in, text, 4), 2);
    assert_memory_equal(text, "cd\0", 4);
    assert_true(fuzzgate_take_int(&in, INT64_MIN, INT64_MAX) == INT64_MIN &&
                !fuzzgate_take_bool(&in));
}

RUN(cmocka_unit_test(json_stays_exact), cmocka_unit_test(replies_are_compared_exactly),
    cmocka_unit_test(values_are_equal_only_when_they_mean_the_same),
    cmocka_unit_test(what_is_drawn_reads_back_and_has_every_operation),
    cmocka_unit_test(closeness_knows_nan_and_infinity),
    cmocka_unit_test(the_provider_stays_in_range))
