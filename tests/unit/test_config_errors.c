/* A bad configuration or dictionary is refused with its place and its fix. */
#include "unit.h"

#include "base/text.h"
#include "config/config.h"
#include "config/dictionary.h"

#include <regex.h>

#define TARGET(keys) "targets: {t: {sources: [t.c], " keys "}}\n"

/* `pattern` has to match the message, followed by a line with the hint. */
static void assert_refused(struct arena *arena, const char *text, const char *pattern) {
    struct config config;
    struct error error = {0};
    regex_t expected;
    if (config_parse(arena, "fuzzgate.yaml", bytes_of(text), &config, &error))
        fail_msg("accepted: %.200s", text);
    const char *said = arena_printf(arena, "%s\n%s", error.message, error.hint);
    assert_true(error.usage);
    assert_int_equal(regcomp(&expected, pattern, REG_EXTENDED | REG_NOSUB), 0);
    if (regexec(&expected, said, 0, NULL, 0) != 0)
        fail_msg("no match for %s in: %s", pattern, said);
    regfree(&expected);
}

TEST(a_bad_configuration_gives_the_place_and_the_fix) {
    static const char *const cases[][2] = {
        {"targets:\n  t:\n    sources: [t.c]\n    timout: 5s\n",
         "fuzzgate.yaml:4[^\n]*timout.*'timeout'"},
        {"time: 2h\ntargets: {t: {sources: [t.c]}}\n", "fuzzgate.yaml:1.*campaign"},
        {"time:\ntargets: {t: {sources: [t.c]}}\n", "fuzzgate.yaml:1"},
        {"targets:\n  t: {sources: [t.c], sanitizers: [adress]}\n", ":2.*'address'"},
        {"targets:\n  t: {sources: [t.c]}\n  t: {sources: [t.c]}\n", ":3"},
        {"targets:\n  ../t: {sources: [t.c]}\n", ":2[^\n]*name"},
        {TARGET("posture: held"), "without a reason"},
        {"", "no targets"},
        {"targets: [\n", "fuzzgate.yaml:[0-9]"},
        {"time:\xc2\xa0"
         "5m\ntargets: {}\n",
         "no-break spaces"},
        {TARGET("metrics: {a: {min: x}}"), "is not a number"},
        {TARGET("metrics: {a: {mim: 1}}"), "did you mean 'min'"},
        {TARGET("metrics: {a b: {min: 1}}"), "cannot be a metric's name"},
        {TARGET("metrics: {a: {min: 2, max: 1}}"), "above its `max`"},
        {TARGET("metrics: {a: 1}"), "must be a mapping"},
        {TARGET("pass_env: [$TOKEN]"), "is not the name of a variable"},
        {TARGET("pass_env: [GITHUB_TOKEN]"), "is never passed on"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(&arena, cases[i][0], cases[i][1]);
    arena_release(&arena);
}

TEST(deep_nesting_and_expanding_aliases_meet_their_limits) {
    enum { DEPTH = 100000 };
    struct arena arena = {0};
    struct buffer text = {0};
    const char *brackets = memset(arena_take(&arena, DEPTH + 1), '[', DEPTH);
    assert_refused(&arena, arena_printf(&arena, "a: %s", brackets), "16");
    buffer_add_text(&text, "a: &a [x,x,x,x,x,x,x,x,x]\n");
    for (int name = 'b'; name <= 'i'; name++) {
        buffer_printf(&text, "%c: &%c [", name, name);
        for (int copy = 1; copy <= 9; copy++)
            buffer_printf(&text, "*%c%s", name - 1, copy < 9 ? "," : "]\n");
    }
    assert_refused(&arena, buffer_text(&text), "200000");
    buffer_release(&text);
    arena_release(&arena);
}

TEST(a_bad_dictionary_gives_its_line) {
    static const char *const lines[] = {"bare", "empty=\"\"", "open=\"abc", "escape=\"\\q\""};
    struct arena arena = {0};
    for (size_t i = 0; i < LENGTH(lines); i++) {
        struct error error;
        const char *text = arena_printf(&arena, "good=\"a\"\n%s\n", lines[i]);
        assert_false(
            dictionary_parse(&arena, "t.dict", bytes_of(text), &(struct dictionary){0}, &error));
        assert_true(error.usage && text_starts(error.message, "t.dict:2"));
    }
    arena_release(&arena);
}

RUN(cmocka_unit_test(a_bad_configuration_gives_the_place_and_the_fix),
    cmocka_unit_test(deep_nesting_and_expanding_aliases_meet_their_limits),
    cmocka_unit_test(a_bad_dictionary_gives_its_line))
