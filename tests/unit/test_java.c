/* Finding Jazzer's harnesses in sources, and reading its reports. */
#include "unit.h"

#include "base/text.h"
#include "kinds/java/crash.h"
#include "kinds/java/harnesses.h"

static const char *harnesses_text(struct arena *arena, const char *path, const char *source) {
    struct java_harnesses all = java_harnesses_in(arena, path, bytes_of(source));
    struct strings found = {0};
    FOR_EACH(one, all)
        STRINGS_PRINTF(arena, &found, "%s%s#%s%s", one->is_junit ? "@" : "", one->class_name,
                       one->method, one->is_disabled ? " off" : "");
    return strings_join(arena, found, ", ");
}

TEST(harnesses_are_found_in_java_and_kotlin) {
    static const char *const cases[][3] = {
        {"A.java", "public class A { public static void fuzzerTestOneInput(byte[] d) {} }",
         "A#fuzzerTestOneInput"},
        {"A.java",
         "\xef\xbb\xbf/* package no; */\r\npackage a.b;\r\nclass A {\r\n@FuzzTest\r\nvoid\r\n"
         "one (byte[] d) {} @Test void two() {} }",
         "@a.b.A#one"},
        {"A.java",
         "class A { @ValueSource(strings = {\"}\", \"(\"}) @x.y.FuzzTest(maxDuration = \"1m\") "
         "@Timeout(3) public <T> void one(@NotNull String s) { char c = '{'; } "
         "@Nested class B { @FuzzTest void two(int n) {} } @FuzzTest void three(int n) {} }",
         "@A#one, @A$B#two, @A#three"},
        {"A.java",
         "class A { // @FuzzTest void no(int n) {}\n String s = \"\"\"\n @FuzzTest void no() "
         "\"\"\"; "
         "Object o = B.class; void f() { B.fuzzerTestOneInput(d); fuzzerTestOneInput(d); } }",
         ""},
        {"A.java",
         "class A { @Disabled(\"x\") @FuzzTest void one(int n) {} @FuzzTest void two(int n) {} "
         "@Disabled class B { @FuzzTest void three(int n) {} } }",
         "@A#one off, @A#two, @A$B#three off"},
        {"x/a.kt", "package a.`in`\n\nfun fuzzerTestOneInput(d: ByteArray) {}",
         "a.in.AKt#fuzzerTestOneInput"},
        {"A.kt", "@file:JvmName(\"B\")\npackage a\nfun fuzzerTestOneInput(d: ByteArray) {}",
         "a.B#fuzzerTestOneInput"},
        {"A.kt",
         "data class P(val x: Int)\nobject B { @JvmStatic fun fuzzerTestOneInput(d: ByteArray) {} "
         "}",
         "B#fuzzerTestOneInput"},
        {"A.kt",
         "class B : C() { companion object Named { @JvmStatic fun fuzzerTestOneInput(d: D) {} } }",
         "B#fuzzerTestOneInput"},
        {"A.kt", "class B { val k = C::class\n @FuzzTest fun `never throws`(d: D) = parse(d) }",
         "@B#never throws"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(harnesses_text(&arena, cases[i][0], cases[i][1]), cases[i][2]);
}

#define EXCEPTION "\n== Java Exception: "
#define ISSUE EXCEPTION "com.code_intelligence.jazzer.api.FuzzerSecurityIssue"
#define PARSE "\tat demo.Parser.parse(Parser.java:7)\n"
#define HARNESS "\tat demo.T.fuzzerTestOneInput(T.java:3)\n"

static const char *report_text(struct arena *arena, const char *log, enum cause cause) {
    struct symbols symbols = {.root = "/absent"};
    struct faults faults =
        java_read_report(arena, &symbols, NULL, &(struct death){cause, .log = bytes_of(log)});
    struct strings words = {0};
    FOR_EACH(fault, faults) {
        STRINGS_ADD(arena, &words, class_names[fault->class], fault->kind, fault->detail);
        FOR_EACH(frame, fault->items->frames)
            if (frame->own)
                STRINGS_PRINTF(arena, &words, "%s %s:%u", frame->function, or_empty(frame->file),
                               frame->line);
    }
    return strings_join(arena, words, " | ");
}

TEST(reports_give_the_kind_and_the_projects_frames) {
#define AT_PARSE "Parser.parse demo/Parser.java:7"
#define AT_HARNESS "T.fuzzerTestOneInput demo/T.java:3"
    static const char *const cases[][2] = {
        {"INFO: nothing\n", ""},
        {EXCEPTION "java.lang.NullPointerException\n" PARSE HARNESS "DEDUP_TOKEN: 1\n" PARSE,
         "abort | NullPointerException | " AT_PARSE " | " AT_HARNESS},
        {EXCEPTION "demo.Wrapped: a\nb\n\tat demo.Parser.wrap(Parser.java:9)\n" HARNESS
                   "\tSuppressed: demo.Other\n\t\tat demo.Parser.close(Parser.java:1)\n"
                   "Caused by: java.lang.NumberFormatException: For \"x\"\n"
                   "\tat java.base/java.lang.Integer.parseInt(Integer.java:668)\n" PARSE
                   "\t... 1 more\n",
         "abort | NumberFormatException | For \"x\" | " AT_PARSE " | " AT_HARNESS},
        {EXCEPTION "org.opentest4j.AssertionFailedError: differs\n"
                   "\tat org.junit.jupiter.api.Assertions.fail(Assertions.java:1)\n" HARNESS,
         "check | AssertionFailedError | differs | " AT_HARNESS},
        {ISSUE "Low: Stack overflow (use '-Xss921k')\n" HARNESS
               "Caused by: java.lang.StackOverflowError\n" PARSE,
         "abort | StackOverflowError | " AT_PARSE},
        {ISSUE "Low: Out of memory\nCaused by: java.lang.OutOfMemoryError: Java heap space\n" PARSE
               "\tat java.base/java.lang.invoke.LambdaForm$MH/0x07.invoke(LambdaForm$MH)\n",
         "oom | out-of-memory | Java heap space | " AT_PARSE},
        {ISSUE
         "High: Remote Code Execution\nUnrestricted\n\tat jaz.Zer.<init>(Zer.java:87)\n" PARSE,
         "check | Remote Code Execution | " AT_PARSE},
        {ISSUE "Critical: File path traversal: ../x\n" PARSE "Caused by: demo.Other\n" HARNESS,
         "check | File path traversal | ../x | " AT_PARSE},
        {EXCEPTION "Bare\n\tat app//Top.run(Unknown Source)\n", "abort | Bare | Top.run :0"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(report_text(&arena, cases[i][0], CAUSE_DEATH), cases[i][1]);
    assert_string_equal(
        report_text(
            &arena,
            "\nStack traces of all JVM threads:\nThread[other]\n" HARNESS HARNESS HARNESS
            "\nThread[main]\n" PARSE HARNESS
            "\tat app//com.code_intelligence.jazzer.driver.FuzzTargetRunner.runOne(F.java:1)\n",
            CAUSE_HANG),
        "hang | timeout | " AT_PARSE " | " AT_HARNESS);
}

RUN(cmocka_unit_test(harnesses_are_found_in_java_and_kotlin),
    cmocka_unit_test(reports_give_the_kind_and_the_projects_frames))
