#include "unit.h"

#include "audit/outline.h"
#include "audit/reports.h"
#include "base/text.h"

#include <inttypes.h>

static const struct {
    const char *source, *definitions; /* each as name:first-last */
} cases[] = {
    {"#define A(x) \\\n  ((x) + B)\n#  define B 1\r\nint f(void);\n", "A:1-2 B:3-3"},
    {"static int\nf(int a)\n{\nif (g(a)) { h(); }\nint b = 1;\n}\n", "f:1-6"},
    {"int f(a, b)\n int a;\n char *b;\n{\n}\n", "f:1-5"},
    {"int f(void) UNUSED;\nEXPORT(int) g(void) {\n}\n", "g:2-3"},
    {"int f(void) {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n }\n}\nint g(void) {}",
     "f:1-8 g:9-9"},
    {"/* int a(void) {} */ // {\nchar *s = \"} b() {\";\nint c(void) { return '}'; }",
     "s:2-2 c:3-3"},
    {"typedef struct s {\n int a;\n} t, *p;\ntypedef int (*fp)(int);\nstruct s *use;",
     "t:1-3 p:1-3 s:1-3 fp:4-4"},
    {"enum e {\n A = 1,\n B\n};", "e:1-4 A:1-4 B:1-4"},
    {"static const op table[] =\n{\n {1, f},\n};", "table:1-4"},
    {"namespace n {\nclass C : public B {\n int m() const {\n }\n};\nC::C() : a(1), b(2) {\n}\n}",
     "C:2-5 m:3-4 C:6-7"},
    {"const N: usize = 4;\nimpl<'a> P<'a> {\n pub fn f<T>(x: &'a T) -> Option<u8> {\n }\n}",
     "N:1-1 f:3-4"},
    {"type T struct {\n}\n\nfunc (t *T) M(b []byte) (int, error) {\n}\n", "T:1-2 M:4-5"},
    {"LIMIT = 3\nclass C:\n    def f(self):  # it's\n        x = (1,\n2)\n\ndef g():\n    pass\n",
     "LIMIT:1-1 C:2-5 f:3-5 g:7-8"},
};

TEST(definitions_are_found_in_each_style) {
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct outline outline = outline_read(&arena, bytes_of(cases[i].source));
        struct strings found = {0};
        FOR_EACH(one, outline.definitions)
            STRINGS_PRINTF(&arena, &found, "%s:%" PRIu64 "-%" PRIu64, one->name, one->first,
                           one->last);
        assert_string_equal(strings_join(&arena, found, " "), cases[i].definitions);
    }
}

TEST(damaged_source_gives_ranges_that_hold_their_names) {
    struct rng rng = {1};
    for (size_t i = 0; i < 5000; i++) {
        SCOPED(arena) arena = {0};
        struct outline outline =
            outline_read(&arena, damaged(&arena, &rng, cases[i % LENGTH(cases)].source));
        FOR_EACH(one, outline.definitions)
            assert_in_range(one->line, one->first, one->last);
    }
}

TEST(a_report_follows_its_code_until_that_changes) {
    static const char source[] = "int f(int i) {\n  i++;\n  return a[i];\n}\n";
    static const struct {
        const char *text;
        enum report_state before, after;
        uint64_t line;
        bool blocks; /* a new report at its line */
    } edits[] = {
        {source, REPORT_OPEN, REPORT_OPEN, 3, true},
        {"int g(int i) {\n  return a[i];\n}\nint f(int i)\n{\r\n\ti++;\n\treturn a[i];\n}",
         REPORT_OPEN, REPORT_OPEN, 7, true},
        {"int f(int i) {\n  i %= 4;\n  return a[i];\n}\n", REPORT_CONFIRMED, REPORT_STALE, 3,
         false},
        {"int f(int i) {\n  i %= 4;\n  return a[i];\n}\n", REPORT_REJECTED, REPORT_REJECTED, 3,
         true},
        {"int f(int i) {\n  i++;\n  return b[i];\n}\n", REPORT_REJECTED, REPORT_REJECTED, 3, false},
        {"", REPORT_OPEN, REPORT_STALE, 3, false},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(edits); i++) {
        struct audit_report report = {.file = "f.c", .line = 3, .state = edits[i].before};
        report_anchor(&arena, &report, bytes_of(source));
        report_follow(&report, bytes_of(edits[i].text));
        assert_int_equal(report.state, edits[i].after);
        assert_int_equal(report.line, edits[i].line);
        assert_int_equal(report_repeats((struct audit_reports){&report, 1, 0}, &report) != NULL,
                         edits[i].blocks);
    }
}

RUN(cmocka_unit_test(definitions_are_found_in_each_style),
    cmocka_unit_test(damaged_source_gives_ranges_that_hold_their_names),
    cmocka_unit_test(a_report_follows_its_code_until_that_changes))
