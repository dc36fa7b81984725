#include "unit.h"

#include "gate/strictness.h"

struct row {
    const char *before, *after;
    const char *said; /* a part of the one sentence; NULL if there must be none */
};

/* A target's files: sources as they are named, and nothing else. */
static struct strictness strictness_of(struct arena *arena, const char *config, const char *known) {
    struct strictness gate = {0};
    struct error error;
    if (!config_parse(arena, "fuzzgate.yaml", bytes_of(config), &gate.config, &error) ||
        !known_parse(arena, bytes_of(known), &gate.known, &error))
        fail_msg("%s: %s", config, error.message);
    for (size_t i = 0; i < gate.config.targets.count; i++) {
        const struct target *target = gate.config.targets.items[i];
        *LIST_PUSH(arena, &gate) = (struct target_strictness){target, target->sources};
    }
    return gate;
}

static void expect(struct arena *arena, const struct strictness *before,
                   const struct strictness *after, const char *said) {
    struct strings lost = strictness_lost(arena, before, after);
    if (said ? lost.count != 1 || !strstr(lost.items[0], said) : lost.count != 0)
        fail_msg("wanted '%s', got '%s'", said ? said : "", strings_join(arena, lost, "' and '"));
    assert_int_equal(strictness_lost(arena, after, after).count, 0);
}

/* `%s` in one of the two templates stands for the row's text. */
static void check_rows(const char *config, const char *known, const struct row *rows,
                       size_t count) {
    struct arena arena = {0};
    for (const struct row *row = rows; row < rows + count; row++) {
        struct strictness sides[2];
        for (size_t i = 0; i < LENGTH(sides); i++) {
            const char *text = i ? row->after : row->before;
            sides[i] = strictness_of(&arena, arena_printf(&arena, config, text),
                                     arena_printf(&arena, known, text));
        }
        expect(&arena, &sides[0], &sides[1], row->said);
    }
    arena_release(&arena);
}

#define ONE_TARGET "targets: {a: {sources: [a.c]}}\n"

TEST(settings) {
    static const struct row rows[] = {
        {"", "# a comment", NULL},
        {"", "time: 10m", NULL},
        {"", "time: 10s", "lowers `time`"},
        {"", "flow: other", "sets `flow` to other"},
        {"flow: one", "flow: other", "sets `flow` to other"},
        {"flow: one", "", NULL},
        {"ignore_paths: [docs]", "ignore_paths: [docs, src]", "adds src to `ignore_paths`"},
        {"ignore_paths: [docs, src]", "ignore_paths: [src]", NULL},
        {"", "flaky: warn", "flaky: warn"},
        {"flaky: warn", "", NULL},
        {"max_slowdown: 2", "", "removes `max_slowdown`"},
        {"max_slowdown: 2", "max_slowdown: 3", "from 2 to 3"},
        {"", "max_slowdown: 3", NULL},
        {"min_changed_coverage: 80%", "", "from 80% to 0%"},
        {"", "max_coverage_loss: 50%", "from 20% to 50%"},
        {"", "ignore_frames: [helper]", "adds helper to `ignore_frames`"},
        {"", "defaults: {leaks: false}", "leaks: false"},
        {"", "build_time: 1m\nroutes: {pass: us}\nretention: {max_count: 9}", NULL},
    };
    check_rows(ONE_TARGET "%s", "", rows, LENGTH(rows));
}

TEST(keys_of_a_compiled_target) {
    static const struct row rows[] = {
        {"", "title: A, tags: [x], compiler: gcc, dict: d, cflags: -O2", NULL},
        {"", "sanitizers: [undefined]", "takes address out of `sanitizers` (target a)"},
        {"", "sanitizers: [thread, undefined, address]", NULL},
        {"", "posture: optional", "from required to optional"},
        {"posture: optional", "posture: held, reason: x", "from optional to held"},
        {"posture: held, reason: x", "leaks: false", NULL},
        {"", "allow_constant: true", "allow_constant"},
        {"", "timeout: 1m", "raises `timeout`"},
        {"", "timeout: 1s, rss_limit: 1GiB, slow: 1s, max_len: 1MiB", NULL},
        {"", "rss_limit: 8GiB", "raises `rss_limit`"},
        {"slow: 1s", "", "removes `slow`"},
        {"slow: 1s", "slow: 2s", "raises `slow`"},
        {"", "max_len: 4", "lowers `max_len`"},
        {"", "cflags: -fno-sanitize=shift", "adds the flag -fno-sanitize=shift"},
        {"", "cflags: -DNDEBUG", "adds the flag -DNDEBUG"},
        {"", "cflags: -fno-sanitize-recover=all -UNDEBUG", NULL},
        {"cflags: -fsanitize=integer", "", "removes the flag -fsanitize=integer"},
        {"", "env: {CFLAGS: -O1 -fwrapv}", "adds the flag -fwrapv"},
        {"", "env: {ASAN_OPTIONS: 'verbosity=1:poison_partial=0'}", "option poison_partial=0"},
        {"", "env: {ASAN_OPTIONS: strict_string_checks=1, LEVEL: high}", NULL},
        {"env: {ASAN_OPTIONS: strict_string_checks=1}", "", "removes the sanitizer option"},
        {"", "engine: blind", "changes `engine` from auto to blind"},
        {"", "engine: [native, afl]", NULL},
        {"engine: [native, afl]", "", "changes `engine`"},
        {"engine: blind", "", NULL},
        {"dict: d", "", "removes the dictionary"},
        {"value_profile: true", "", "value_profile"},
        {"", "weight: 0.1", "lowers `weight`"},
        {"must_reach: [x, y]", "must_reach: [y]", "takes x out of `must_reach`"},
        {"metrics: {m: {min: 1}}", "metrics: {m: {min: 0}}", "loosens the limits of the metric m"},
        {"metrics: {m: {min: 1}}", "metrics: {m: {min: 2, max: 3}}", NULL},
        {"metrics: {m: {min: 1}}", "", "takes m out of `metrics`"},
        {"", "requires: 'false'", NULL},
        {"posture: optional", "posture: optional, requires: 'false'", "sets `requires`"},
        {"", "fallback: [x]", "`fallback`"},
        {"paths: [data]", "", "takes data out of `paths`"},
        {"seed_generator: make", "", "seed_generator"},
        {"", "writable: [out]", "adds out to `writable`"},
        {"", "pass_env: [KEY]", "adds KEY to `pass_env`"},
    };
    check_rows("targets: {a: {sources: [a.c], %s}}", "", rows, LENGTH(rows));
}

TEST(targets) {
    static const struct row rows[] = {
        {"a: {sources: a.c}", "a: {sources: a.c}, b: {sources: b.c, leaks: false}", NULL},
        {"a: {sources: a.c}, b: {sources: b.c}", "b: {sources: b.c}", "removes the target a"},
        {"a: {sources: a.c}", "b: {sources: b.c}", "removes the target a"},
        {"a: {sources: a.c}", "b: {sources: a.c}", NULL},
        {"a: {sources: a.c}", "b: {sources: a.c, leaks: false}", "(target b)"},
        {"a: {sources: [a.c, x.c]}", "a: {sources: [a.c, stub.c]}", "takes x.c out of `sources`"},
        {"a: {sources: a.c}, b: {sources: b.c}",
         "a: {sources: a.c, leaks: false}, b: {sources: b.c, leaks: false}", "(targets a, b)"},
        {"a: {sources: a.c}", "a: {command: cat}", "a sources target with a command target"},
        {"a: {command: [./x]}", "a: {command: [cat]}", "replaces `command` ./x with cat"},
        {"a: {command: x}", "a: {command: x, paths: [src]}", "sets `paths`"},
        {"a: {command: x, paths: [src]}", "a: {command: x}", NULL},
        {"a: {command: x, compare: b}, b: {command: y}", "a: {command: x}, b: {command: y}",
         "takes b out of `compare`"},
        {"a: {build: make}", "a: {build: make -j4}", NULL},
        {"a: {build: make}", "a: {build: make CFLAGS=-DNDEBUG}", "adds the flag -DNDEBUG"},
        {"a: {cargo: fuzz}", "b: {cargo: fuzz, binary: a}", NULL},
        {"a: {cargo: fuzz}", "a: {cargo: fuzz, binary: b}", "replaces `binary` a with b"},
        {"a: {cargo: fuzz, features: [x]}", "a: {cargo: fuzz}", "takes x out of `features`"},
        {"a: {model: m, implementations: {x: x, y: y}}", "a: {model: m, implementations: {x: x}}",
         "takes y out of `implementations`"},
        {"a: {model: m, implementations: {x: x}}",
         "a: {model: m, implementations: {x: x}, episodes: 1}", "limits `episodes`"},
    };
    check_rows("targets: {%s}", "", rows, LENGTH(rows));
}

TEST(known_findings) {
    static const struct row rows[] = {
        {"", "{id: aa, reason: later}", "adds aa to fuzz/known.yaml as accepted: later"},
        {"{id: aa, reason: r}", "", NULL},
        {"{id: aa, reason: r}", "{id: aa, reason: better words}", NULL},
        {"{id: aa, reason: r}", "{id: aa, reason: r, until: 2030-01-01}", NULL},
        {"{id: aa, reason: r, until: 2030-01-01}", "{id: aa, reason: r, until: 2030-01-02}",
         "prolongs"},
        {"{id: aa, reason: r, until: 2030-01-01}", "{id: aa, reason: r}", "to no end"},
        {"{id: aa, reason: r}", "{id: aa, reason: r, status: rejected}", "alters"},
        {"{id: aa, reason: r, input_base64: YQ==}", "{id: aa, reason: r, input_base64: Yg==}",
         "alters"},
    };
    check_rows(ONE_TARGET, "findings: [%s]", rows, LENGTH(rows));
}

TEST(files_of_a_target) {
    struct arena arena = {0};
    struct strictness before = strictness_of(&arena, ONE_TARGET, ""),
                      after = strictness_of(&arena, ONE_TARGET, "");
    struct target_strictness *old = before.items, *new = after.items;
    *LIST_PUSH(&arena, &old->seeds) = (struct seed_blob){"s/one", "11"};
    expect(&arena, &before, &after, "the seed s/one");
    *LIST_PUSH(&arena, &new->seeds) = (struct seed_blob){"s/moved", "11"};
    expect(&arena, &before, &after, NULL);
    *LIST_PUSH(&arena, &old->seeds) = (struct seed_blob){"s/finding-1", "22"};
    *LIST_PUSH(&arena, &new->seeds) = (struct seed_blob){"s/finding-1", "33"};
    expect(&arena, &before, &after, "the promoted finding s/finding-1");
    old->seeds.count--;
    strings_add(&arena, &new->suppressions, "leak:parse");
    expect(&arena, &before, &after, "adds the suppression leak:parse");
    STRINGS_ADD(&arena, &old->suppressions, "leak:parse", "leak:fixed");
    expect(&arena, &before, &after, NULL);
    old->baseline_corpus_lines = 9;
    expect(&arena, &before, &after, "baseline from 9 to 0");
    arena_release(&arena);
}

RUN(cmocka_unit_test(settings), cmocka_unit_test(keys_of_a_compiled_target),
    cmocka_unit_test(targets), cmocka_unit_test(known_findings),
    cmocka_unit_test(files_of_a_target))
