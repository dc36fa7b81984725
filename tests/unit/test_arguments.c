/* The command line, as far as it can be judged without a project. */
#include "unit.h"

#include "cli/cli.h"

static bool parse(struct call *call, const char *const *typed) {
    struct strings words = {0};
    strings_add_array(&call->arena, &words, typed);
    return arguments_parse(call, words, &call->command);
}

TEST(bad_usage_says_what_is_wrong) {
    static const struct {
        const char *words[4], *said;
    } cases[] = {
        {{"run", "--time", "0"}, "--time"},
        {{"run", "--time", "-5"}, "--time"},
        {{"run", "--time", ""}, "blank"},
        {{"run", "--time", "soon"}, "soon"},
        {{"run", "--time", "3601"}, "campaign"},
        {{"run", "--time"}, "needs a value"},
        {{"run", "--jobs", "0"}, "--jobs"},
        {{"run", "--runs=0"}, "--runs"},
        {{"run", "--shard", "3/2"}, "I/N"},
        {{"run", "--tiem", "5"}, "'--time'"},
        {{"run", "--json=yes"}, "takes no value"},
        {{"rnu"}, "'run'"},
        {{NULL}, "--help"},
        {{"findings"}, "findings list"},
        {{"probe", "t"}, "TARGET FILE"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct call call = {0};
        assert_false(parse(&call, cases[i].words));
        assert_true(call.error.usage);
        if (!strstr(call.error.message, cases[i].said) && !strstr(call.error.hint, cases[i].said))
            fail_msg("no %s in: %s; %s", cases[i].said, call.error.message, call.error.hint);
        arena_release(&call.arena);
    }
}

TEST(flags_take_either_spelling_and_end_at_two_hyphens) {
    struct call call = {0};
    assert_true(parse(&call, (const char *[]){"--json", "run", "--time=1m30s", "a", "--shard",
                                              "2/3", "--seed", "0", "--", "--jobs", NULL}));
    assert_string_equal(call.command->name, "run");
    assert_true(call.options.json && call.options.time == 90 && call.options.has_seed);
    assert_true(call.options.shard.index == 2 && call.options.shard.count == 3);
    assert_string_equal(strings_join(&call.arena, call.arguments, " "), "a --jobs");
    arena_release(&call.arena);
}

RUN(cmocka_unit_test(bad_usage_says_what_is_wrong),
    cmocka_unit_test(flags_take_either_spelling_and_end_at_two_hyphens))
