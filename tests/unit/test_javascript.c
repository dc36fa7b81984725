/* Finding what a module exports, and reading the reports of a Jazzer.js harness. */
#include "unit.h"

#include "base/text.h"
#include "kinds/javascript/crash.h"
#include "kinds/javascript/exports.h"

TEST(exports_are_found_in_every_spelling) {
    static const char *const cases[][2] = {
        {"module.exports.fuzz = function (data) {};", "fuzz"},
        {"\xef\xbb\xbf"
         "exports.fuzz = f;\r\nexports['other'] = g;\r\n",
         "fuzz other"},
        {"module.exports = {\n  a,\n  fuzz: (x, y) => { z, w },\n  async b() {},\n};", "a fuzz b"},
        {"export async function fuzz(data: Buffer) {}\nexport const two = 2;", "fuzz two"},
        {"export { inner as fuzz, plain };", "fuzz plain"},
        {"const a = require('a'); exports.fuzz = a; // b; exports.c = 1", "fuzz"},
        {"export default { fuzz };", "fuzz"},
        {"const quote = /[\"']/;\nexport function fuzz() {}", "fuzz"},
        {"// export function fuzz() {}\n/*\nexports.fuzz = f;\n*/\n", ""},
        {"exports.fuzz(data);\nexported.fuzz = 1;\nexport {", ""},
    };
    SCOPED(arena) arena = {0};
    struct rng rng = {1};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct strings names = javascript_exports(&arena, bytes_of(cases[i][0]));
        assert_string_equal(strings_join(&arena, names, " "), cases[i][1]);
        for (int round = 0; round < 200; round++) {
            struct bytes text = damaged(&arena, &rng, cases[i][0]);
            assert_true(javascript_exports(&arena, text).count <= text.size);
        }
    }
}

#define EXCEPTION "\n== JavaScript exception: "
#define READ "    at Parser.read (src/a (b).ts:12)\n"
#define AT_READ "Parser.read src/a (b).ts:12"

static const char *report_text(struct arena *arena, const char *log) {
    struct faults faults = javascript_read_report(
        arena, NULL, NULL, &(struct death){CAUSE_DEATH, .log = bytes_of(log)});
    struct strings words = {0};
    FOR_EACH(fault, faults) {
        STRINGS_ADD(arena, &words, class_names[fault->class], fault->kind, fault->detail);
        FOR_EACH(trace, *fault)
            FOR_EACH(frame, trace->frames)
                if (frame->own)
                    STRINGS_PRINTF(arena, &words, "%s %s:%u", frame->function, frame->file,
                                   frame->line);
    }
    return strings_join(arena, words, " | ");
}

TEST(reports_give_the_kind_and_the_projects_frames) {
    static const char *const cases[][2] = {
        {"INFO: nothing\n", ""},
        {EXCEPTION "TypeError: a: b\n" READ "DEDUP_TOKEN: 1\n" READ,
         "abort | TypeError | a: b | " AT_READ},
        {EXCEPTION "TypeError: of an earlier input\n" READ "\nRunning: next\n", ""},
        {EXCEPTION "AssertionError: no\n    at equal (/cache/node_modules/chai/a.js:1)\n" READ,
         "check | AssertionError | no | " AT_READ},
        {EXCEPTION "Error: x\n    at f (/a/node_modules/.pnpm/b@1/node_modules/b/i.js:3)\n",
         "abort | Error | x | f node_modules/b/i.js:3"},
        {"\n== JavaScript detector: Path Traversal: in open()\n" READ,
         "check | Path Traversal | in open() | " AT_READ},
        {"FATAL ERROR: JavaScript heap out of memory\n", "oom | out-of-memory"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(report_text(&arena, cases[i][0]), cases[i][1]);
}

RUN(cmocka_unit_test(exports_are_found_in_every_spelling),
    cmocka_unit_test(reports_give_the_kind_and_the_projects_frames))
