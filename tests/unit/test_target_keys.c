#include "unit.h"

#include "config/config.h"
#include "kinds/rust/config.h"

static const struct target *read_target(struct arena *arena, const char *defaults, const char *keys,
                                        struct error *error) {
    struct config config;
    const char *text = arena_printf(arena, "defaults: {%s}\ntargets: {t: {%s}}", defaults, keys);
    return config_parse(arena, "f", bytes_of(text), &config, error) ? config.targets.items[0]
                                                                    : NULL;
}

TEST(keys_that_do_not_go_together) {
    static const char *const rows[][2] = {
        {"sources: [t.c], go: .", "both `sources` and `go`"},
        {"go: ., features: [x]", "means nothing for a go target"},
        {"go: ., must_reach: [m]", "`must_reach`, which means nothing"},
        {"python: t.py, binary: b", "`binary`, which means nothing"},
        {"binary: b, cflags: -O2", "nothing for a prebuilt target"},
        {"sources: [t.c], engine: 'auto,afl'", "cannot be combined"},
        {"sources: [t.c], engine: 'native,alf'", "'afl'"},
        {"build: b.sh, ldflags: -fsanitize=fuzzer", "among its flags"},
        {"command: [a], compare: [t]", "no other command target"},
        {"model: m.lua", "no implementation"},
        {"title: no kind", "`build`, `binary`, `cargo`, `go`, `python`, `java`, `javascript`, "
                           "`command`, `model` and `project`"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct error error = {0};
        if (read_target(&arena, "", rows[i][0], &error) || !error.usage ||
            !(strstr(error.message, rows[i][1]) || strstr(error.hint, rows[i][1])))
            fail_msg("%s: %s; %s", rows[i][0], error.message, error.hint);
    }
    arena_release(&arena);
}

TEST(a_key_of_the_target_decides_its_kind_before_one_of_the_defaults) {
    static const char *const rows[][4] = {
        /* defaults, keys, kind, place */
        {"build: b.sh", "binary: x", "build", "b.sh"},
        {"build: b.sh", "go: ./p", "go", "./p"},
        {"cargo: fuzz, go: .", "cargo: other", "cargo", "other"},
        {"python: t.py", "command: [a]", "command", ""},
        {"sources: [t.c]", "sources: [], binary: x", "prebuilt", ""},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const struct target *target =
            read_target(&arena, rows[i][0], rows[i][1], &(struct error){0});
        assert_non_null(target);
        assert_string_equal(kind_of(target)->name, rows[i][2]);
        assert_string_equal(target->place ? target->place : "", rows[i][3]);
    }
    arena_release(&arena);
}

TEST(defaults_reach_only_the_kinds_that_have_the_key) {
    static const char defaults[] = "features: [a, b], implementations: {x: [y]}, must_reach: [m]";
    struct arena arena = {0};
    struct error error;
    const struct target *rust = read_target(&arena, defaults, "cargo: fuzz", &error),
                        *model = read_target(&arena, defaults, "model: m.lua", &error);
    const struct rust_keys *own = rust->own;
    assert_true(own->features.count == 2 && own->default_features);
    assert_true(rust->must_reach.count == 1 && rust->implementations.count == 0);
    assert_true(model->must_reach.count == 0 && model->implementations.count == 1);
    assert_int_equal(model->steps, 40);
    arena_release(&arena);
}

RUN(cmocka_unit_test(keys_that_do_not_go_together),
    cmocka_unit_test(a_key_of_the_target_decides_its_kind_before_one_of_the_defaults),
    cmocka_unit_test(defaults_reach_only_the_kinds_that_have_the_key))
