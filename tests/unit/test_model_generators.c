#include "base/map.h"
#include "kinds/model/player/generate_patch.h"
#include "kinds/model/player/patch_trait.h"
#include "kinds/model/player/value_text.h"
#include "unit.h"

static struct arena scratch;
static struct sweep sweep;
static struct model model;

static const struct value *parsed(const char *text) {
    return value_parse(&scratch, bytes_of(text), &(const char *){NULL});
}

static struct draw next_step(uint64_t seed, uint64_t action, const struct tape *replay) {
    sweep_begin(&sweep, mix(seed, action), action, 0, true, replay);
    return (struct draw){&scratch, &sweep.rng, &model, &sweep, .site = sweep_site(&sweep, 1)};
}

static void note_pairs(struct map *met, const struct value *patch) {
    static const char *const keys[] = {"path", "from"};
    FOR_EACH(item, *patch)
        for (size_t k = 0; k < LENGTH(keys); k++)
            map_add(met, arena_printf(
                             &scratch, "%s %s %s",
                             value_print(&scratch, value_get(item->value, "op"), SIZE_MAX), keys[k],
                             value_print(&scratch, value_get(item->value, keys[k]), SIZE_MAX)));
}

TEST(every_operation_soon_meets_the_ends_of_an_array_and_an_empty_key) {
    static const char *const uses[] = {"\"add\" path",  "\"remove\" path", "\"replace\" path",
                                       "\"test\" path", "\"copy\" path",   "\"copy\" from",
                                       "\"move\" from"},
                             *const places[] = {"/tags/-", "/tags/1", "/tags/2", "/"};
    for (uint64_t action = 1; action <= 5; action++) {
        SCOPED(map) met = {0};
        for (uint64_t step = 0; step < 1500; step++, arena_release(&scratch))
            note_pairs(&met, draw_patch(next_step(step, action, NULL), parsed("{\"tags\":[1]}")));
        for (size_t i = 0; i < LENGTH(uses) * LENGTH(places); i++) {
            const char *pair = arena_printf(&scratch, "%s \"%s\"", uses[i / LENGTH(places)],
                                            places[i % LENGTH(places)]);
            if (!map_has(&met, pair))
                fail_msg("no patch has %s", pair);
        }
    }
    arena_release(&scratch);
}

TEST(only_the_last_operation_of_a_patch_may_be_invalid) {
    size_t valid = 0, rounds = 4000;
    for (uint64_t step = 0; step < rounds; step++, arena_release(&scratch)) {
        struct draw draw = next_step(step, 10, NULL);
        const struct value *document = draw_json(draw_unswept(draw), 3),
                           *patch = draw_patch(draw, document);
        FOR_EACH(operation, *patch) {
            assert_non_null(document);
            document = patch_apply(&scratch, document, operation->value);
        }
        valid += document != NULL;
    }
    assert_in_range(valid, rounds * 7 / 10, rounds * 9 / 10);
}

TEST(untried_edge_cases_come_first) {
    static const char *const wanted[] = {
        "-5",   "70000",         "0",           "255",          "256", "65535", "65536",
        "\"\"", "\"a\\u0000b\"", "\"\\u00df\"", "\"__proto__\""};
    SCOPED(map) met = {0};
    for (uint64_t step = 0; step < 60; step++) {
        map_add(
            &met,
            value_integer(&scratch, draw_integer(next_step(step, 20, NULL), -5, 70000))->text.data);
        map_add(&met, value_print(&scratch, draw_string(next_step(step, 21, NULL)), SIZE_MAX));
    }
    for (size_t i = 0; i < LENGTH(wanted); i++)
        assert_true(map_has(&met, wanted[i]));
    arena_release(&scratch);
}

TEST(values_keep_their_bounds_and_a_tape_gives_them_again) {
    static const int64_t ranges[][2] = {
        {0, 0}, {-1, 16}, {INT64_MIN, INT64_MAX}, {INT64_MAX - 20, INT64_MAX}};
    for (uint64_t step = 0; step < 400; step++, arena_release(&scratch)) {
        const int64_t *range = ranges[step % LENGTH(ranges)];
        int64_t drawn = draw_integer(next_step(step, 30, NULL), range[0], range[1]);
        struct tape tape = sweep.tape;
        assert_true(drawn >= range[0] && drawn <= range[1]);
        assert_true(draw_integer(next_step(step + 1, 30, &tape), range[0], range[1]) == drawn);
        assert_in_range(draw_string_between(next_step(step, 31, NULL), 5, 6)->text.size, 5, 6);
    }
}

TEST(replies_supply_values_but_no_ids_or_masked_ones) {
    struct names names = {0};
    const struct model own = {.ids = parsed("[\"id\"]"), .mask = parsed("[\"at\"]")};
    const struct value *reply = parsed(
        "{\"id\":\"k7\",\"link\":\"/x/k7\",\"at\":\"noon\",\"code\":\"sesame\",\"left\":4711}");
    struct seen seen = {&own, &names};
    SCOPED(map) met = {0};
    names_bind(&names, &scratch, &own, reply, 1);
    seen_add(&seen, &scratch, reply);
    for (uint64_t step = 0; step < 400; step++) {
        struct draw draw = {&scratch, &(struct rng){mix(step, 1)}, &own, .seen = &seen};
        map_add(&met, arena_copy(&scratch, draw_string(draw)->text));
        map_add(&met, value_integer(&scratch, draw_integer(draw, 0, 1000000))->text.data);
    }
    assert_true(map_has(&met, "sesame") && map_has(&met, "4711") && map_has(&met, "4712"));
    assert_false(map_has(&met, "k7") || map_has(&met, "/x/k7") || map_has(&met, "noon"));
    assert_true(value_says(seen_in_field(&seen, &(struct rng){1}, bytes_of("id")), "k7"));
    arena_release(&scratch);
}

RUN(cmocka_unit_test(every_operation_soon_meets_the_ends_of_an_array_and_an_empty_key),
    cmocka_unit_test(only_the_last_operation_of_a_patch_may_be_invalid),
    cmocka_unit_test(untried_edge_cases_come_first),
    cmocka_unit_test(values_keep_their_bounds_and_a_tape_gives_them_again),
    cmocka_unit_test(replies_supply_values_but_no_ids_or_masked_ones))
