#include "kinds/model/player/manner.h"
#include "kinds/model/player/patch_trait.h"
#include "kinds/model/player/value_text.h"
#include "unit.h"

static struct arena scratch;

static const struct value *parsed(const char *text) {
    return text ? value_parse(&scratch, bytes_of(text), &(const char *){NULL}) : NULL;
}

static struct difference difference_of(const char *a, const char *b) {
    static const struct model model;
    static const struct names none;
    struct difference difference;
    assert_true(difference_find(&(struct comparison){&scratch, &model, {&none, &none}}, parsed(a),
                                parsed(b), &difference));
    return difference;
}

TEST(a_difference_has_a_manner) {
    static const struct {
        const char *a, *b;
        enum manner manner;
    } cases[] = {{"-3", "3", MANNER_SIGN},
                 {"3", "null", MANNER_NULL},
                 {"null", "0", MANNER_NOT_NULL},
                 {"{\"a\":1}", "{}", MANNER_ABSENT},
                 {"{}", "{\"a\":1}", MANNER_PRESENT},
                 {"3", "\"3\"", MANNER_TYPE},
                 {"3", "4", MANNER_NUMBER},
                 {"2.5", "2", MANNER_ROUNDING},
                 {"0.1", "1.1", MANNER_NUMBER},
                 {"9007199254740993", "9007199254740992", MANNER_PRECISION},
                 {"false", "true", MANNER_TRUE},
                 {"\"Ab\"", "\"ab\"", MANNER_CASE},
                 {"\" a \"", "\"a\"", MANNER_SPACE},
                 {"\"abc\"", "\"ab\"", MANNER_SHORTER},
                 {"\"abc\"", "\"abd\"", MANNER_TEXT},
                 {"\"a\\u0000b\"", "\"a\\u0000c\"", MANNER_TEXT},
                 {"[1,2]", "[1]", MANNER_FEWER},
                 {"[{\"n\":1},{\"n\":2}]", "[{\"n\":2},{\"n\":1}]", MANNER_ORDER},
                 {"[1,1,2]", "[1,2,2]", MANNER_NUMBER}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct difference difference = difference_of(cases[i].a, cases[i].b);
        assert_string_equal(manner_texts[difference_manner(&difference)],
                            manner_texts[cases[i].manner]);
    }
    arena_release(&scratch);
}

TEST(an_excerpt_starts_near_the_difference) {
    static const struct {
        const char *a, *b, *excerpt;
    } cases[] = {{"\"short\"", "\"shirt\"", "\"shirt\""},
                 {"\"0123456789012345678901234567890123456789 left\"",
                  "\"0123456789012345678901234567890123456789 right\"", "...90123456789 right\""},
                 {"\"a\"", "\"b123456789012345678901234567890\"", "\"b1234567890123456789012..."}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(
            difference_excerpt(&scratch, difference_of(cases[i].a, cases[i].b).values, 1, 24),
            cases[i].excerpt);
    arena_release(&scratch);
}

static const struct value *operation_of(const char *name, const char *from, const char *path) {
    return OBJECT(&scratch, {"op", .text = name}, {"from", .text = from}, {"path", .text = path},
                  {"value", &value_zero});
}

TEST(an_operation_is_applied_and_known_by_the_place_that_it_meets) {
    static const struct {
        const char *document, *name, *from, *path, *result, *trait;
    } cases[] = {
        {"[1]", "add", NULL, "/-", "[1,0]", "add at the end of an array, as -"},
        {"[1]", "add", NULL, "/1", "[1,0]", "add at the end of an array, as an index"},
        {"[1]", "add", NULL, "/2", NULL, "add at an index past the end"},
        {"[1]", "remove", NULL, "/-", NULL, "remove at the end of an array, as -"},
        {"[1]", "remove", NULL, "/1", NULL, "remove at an index past the end"},
        {"{\"-\":1}", "remove", NULL, "/-", "{}", "remove at the key -"},
        {"{}", "add", NULL, "/", "{\"\":0}", "add at an empty key"},
        {"[]", "add", NULL, "/", NULL, "an empty token as an index"},
        {"{}", "add", NULL, "/~01", "{\"~1\":0}", "add at an escaped key"},
        {"{}", "add", NULL, "/a/b", NULL, "add at a missing parent"},
        {"{}", "add", NULL, "/~2", NULL, "an invalid escape in a pointer"},
        {"{}", "add", NULL, "/valueOf", "{\"valueOf\":0}", "a built-in name as a key"},
        {"{}", "remove", NULL, "/valueOf", NULL, "a built-in name that is no member"},
        {"[1]", "replace", NULL, "/00", NULL, "a leading zero in an index"},
        {"{\"00\":1}", "replace", NULL, "/00", "{\"00\":0}", "replace at an unusual key"},
        {"[\"s\"]", "test", NULL, "/0/0", NULL, "a pointer into a string"},
        {"[false]", "test", NULL, "/0", NULL, "test of another value"},
        {"[1,2]", "move", "/0", "/1", "[2,1]", "copy or move to the end of an array, as an index"},
        {"[1,2]", "copy", "/-", "/0", NULL, "copy or move from where nothing is"},
        {"[1,2,[]]", "move", "/0", "/1/0", "[2,[1]]", "a move that shifts the way to its target"},
        {"{\"a\":{}}", "move", "/a", "/a/b", NULL, "a move into the value itself"},
        {"1", "replace", NULL, "", "0", "a new root"},
        {"{}", "get", NULL, "", NULL, "an operation that is unknown"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct value *operation = operation_of(cases[i].name, cases[i].from, cases[i].path);
        struct value *patch = value_new(&scratch, VALUE_LIST);
        value_put(&scratch, patch, "", operation);
        assert_string_equal(patch_trait(&scratch, parsed(cases[i].document), patch).text,
                            cases[i].trait);
        assert_true(value_equal(patch_apply(&scratch, parsed(cases[i].document), operation),
                                parsed(cases[i].result)));
    }
    arena_release(&scratch);
}

TEST(two_lists_may_count_their_ids_alike) {
    const struct action actions[] = {{"a", "projects", .id = "project"},
                                     {"b", "tasks", .id = "task"}};
    const struct model model = {.actions = {(struct action *)actions, LENGTH(actions)}};
    struct names counted = {0}, random = {0};
    for (size_t i = 0; i < LENGTH(actions); i++) {
        names_bind_made(&counted, &scratch, parsed("1"), actions[i].on, i + 1);
        names_bind_made(&random, &scratch, parsed(i ? "\"t\"" : "\"p\""), actions[i].on, i + 1);
    }
    assert_true(value_equal(names_abstract(&counted, &scratch, &model, &actions[1],
                                           parsed("{\"project\":1,\"task\":1,\"size\":1}")),
                            parsed("{\"project\":\"$1\",\"task\":\"$2\",\"size\":1}")));
    assert_true(names_correspond(&counted, bytes_of("1"), &random, bytes_of("p")));
    assert_true(names_correspond(&counted, bytes_of("1"), &random, bytes_of("t")));
    assert_false(names_correspond(&counted, bytes_of("1"), &random, bytes_of("x")));
    arena_release(&scratch);
}

RUN(cmocka_unit_test(a_difference_has_a_manner),
    cmocka_unit_test(an_excerpt_starts_near_the_difference),
    cmocka_unit_test(an_operation_is_applied_and_known_by_the_place_that_it_meets),
    cmocka_unit_test(two_lists_may_count_their_ids_alike))
