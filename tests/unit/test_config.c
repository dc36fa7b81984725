#include "unit.h"

#include "base/text.h"
#include "config/config.h"
#include "config/dictionary.h"

static const char sample[] = "version: 1\ntime: 2m\nroutes: {pass: ship}\n"
                             "defaults: &usual {timeout: 3s, env: {A: b}}\n"
                             "targets:\n"
                             "  zip: {sources: [a.c], cflags: -I. -DX, timeout: 1s, env: {C: d}}\n"
                             "  ar:\n    <<: *usual\n    sources: b.c\n    sanitizers: [thread]\n";

TEST(targets_inherit_the_defaults_and_come_sorted) {
    struct arena arena = {0};
    struct config config;
    struct error error;
    assert_true(config_parse(&arena, "f", bytes_of(sample), &config, &error));
    const struct target *ar = config.targets.items[0], *zip = config.targets.items[1];
    assert_string_equal(ar->name, "ar");
    assert_true(config.time == 120 && ar->timeout == 3 && zip->timeout == 1);
    assert_int_equal(ar->sanitizers, SANITIZE_THREAD);
    assert_int_equal(zip->sanitizers, SANITIZE_ADDRESS | SANITIZE_UNDEFINED);
    assert_string_equal(strings_join(&arena, zip->env, " "), "A=b C=d");
    assert_int_equal(zip->cflags.count, 2);
    assert_string_equal(config_route(&config, "pass"), "ship");
    assert_string_equal(config_route(&config, "leak"), "performance");
    arena_release(&arena);
}

TEST(a_damaged_configuration_is_read_or_refused_with_its_line) {
    struct rng rng = {3};
    size_t refused = 0;
    for (int round = 0; round < 5000; round++) {
        struct arena arena = {0};
        struct config config;
        struct error error;
        if (!config_parse(&arena, "f", damaged(&arena, &rng, sample), &config, &error)) {
            assert_true(error.usage && text_starts(error.message, "f:") &&
                        is_digit((uint8_t)error.message[2]));
            refused++;
        }
        arena_release(&arena);
    }
    assert_in_range(refused, 1000, 4999);
}

TEST(every_token_survives_a_dictionary) {
    struct rng rng = {4};
    for (int round = 0; round < 2000; round++) {
        struct arena arena = {0};
        struct buffer line = {0};
        struct dictionary dictionary = {0};
        struct error error;
        struct bytes token = random_bytes(&arena, &rng, 12);
        buffer_add_text(&line, round % 2 ? "name=\"" : " \"");
        for (size_t i = 0; i < token.size; i++) {
            uint8_t byte = (uint8_t)token.data[i];
            buffer_printf(&line,
                          byte == '"' || byte == '\\' ? "\\%c"
                          : byte < ' '                ? "\\x%02x"
                                                      : "%c",
                          byte);
        }
        buffer_add_text(&line, round % 3 ? "\"\r\n" : "\" # a \"comment\"");
        assert_int_equal(dictionary_parse(&arena, "d", buffer_view(&line), &dictionary, &error),
                         token.size > 0);
        assert_true(token.size == 0 || bytes_equal(dictionary.items[0], token));
        buffer_release(&line);
        arena_release(&arena);
    }
}

RUN(cmocka_unit_test(targets_inherit_the_defaults_and_come_sorted),
    cmocka_unit_test(a_damaged_configuration_is_read_or_refused_with_its_line),
    cmocka_unit_test(every_token_survives_a_dictionary))
