/* How a project's commands, options and failures are read. */
#include "unit.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/project/diagnose.h"
#include "kinds/project/graph.h"
#include "kinds/project/systems.h"

static struct command parse(struct arena *arena, enum tool tool, const char *line) {
    return command_parse(arena, tool, "/p/b", command_split(arena, bytes_of(line)));
}

TEST(a_command_keeps_what_decides_the_meaning_of_the_code) {
    static const char *const cases[][2] = {
        {"-DA=1 -D B -U C -DNDEBUG", "-DA=1|-DB|-UC"},
        {"-DS=\\\"a\\ b\\\" '-DT=\"c\"' \"-DU=\\\"d\\\"\"", "-DS=\"a b\"|-DT=\"c\"|-DU=\"d\""},
        {"-I. -I ../i -isystem /s -iquote q", "-I/p/b|-I/p/i|-isystem/s|-iquote/p/b/q"},
        {"-include config.h --sysroot r", "-includeconfig.h|--sysroot=/p/b/r"},
        {"-std=c99 -funsigned-char -mavx2 -pthread", "-std=c99|-funsigned-char|-mavx2|-pthread"},
        {"-O3 -g -Wall -Werror -pedantic-errors -pipe -flto=thin --coverage", ""},
        {"-MD -MT x.o -MF x.d -Wp,-MD,x.d -Wp,-DX", "-Wp,-DX"},
        {"-fsanitize=address -fsanitize-coverage=trace-pc-guard -fprofile-arcs", ""},
        {"-DNDEBUG -DNDEBUG=1 -DNDEBUG_TRACES", "-DNDEBUG_TRACES"},
        {"-Xclang -include-pch -Xclang x.pch --param max=1 -ffile-prefix-map=a=b", ""},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct command command = parse(&arena, TOOL_CC, cases[i][0]);
        assert_string_equal(strings_join(&arena, command.flags, "|"), cases[i][1]);
        assert_int_equal(command.inputs.count > 0, strstr(cases[i][0], "-pthread") != NULL);
    }
}

TEST(a_command_says_what_it_makes_and_of_what) {
    static const struct {
        const char *line, *output, *inputs;
        enum tool tool;
        enum output_kind makes;
        enum language language;
    } cases[] = {
        {"-c a.c -oa.o", "/p/b/a.o", "", TOOL_CC, OUTPUT_OBJECT, LANGUAGE_C},
        {"-c a.c -o a.o", "/p/b/a.o", "", TOOL_CXX, OUTPUT_OBJECT, LANGUAGE_CXX},
        {"-x c++ -c a.in -o a.o", "/p/b/a.o", "", TOOL_CC, OUTPUT_OBJECT, LANGUAGE_CXX},
        {"-c a.S -o a.o", "/p/b/a.o", "", TOOL_CC, OUTPUT_OBJECT, LANGUAGE_ASSEMBLY},
        {"-E a.c -o a.i", "/p/b/a.i", "", TOOL_CC, OUTPUT_NONE, LANGUAGE_C},
        {"a.c b.o -L.. -l z -o t", "/p/b/t", "/p/b/b.o -L/p -lz", TOOL_CC, OUTPUT_PROGRAM,
         LANGUAGE_C},
        {"-shared b.o -o x.so", "/p/b/x.so", "/p/b/b.o", TOOL_CC, OUTPUT_SHARED},
        {"csrDT x.a b.o", "/p/b/x.a", "/p/b/b.o", TOOL_AR, OUTPUT_ARCHIVE},
        {"-c -r -s x.a b.o", "/p/b/x.a", "/p/b/b.o", TOOL_AR, OUTPUT_ARCHIVE},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct command command = parse(&arena, cases[i].tool, cases[i].line);
        assert_int_equal(command.makes, cases[i].makes);
        assert_string_equal(command.output, cases[i].output);
        assert_string_equal(strings_join(&arena, command.inputs, " "), cases[i].inputs);
        assert_int_equal(command.sources.count ? command.sources.items[0].language : LANGUAGE_NONE,
                         cases[i].language);
    }
    assert_int_equal(parse(&arena, TOOL_AR, "x libparser.a").makes, OUTPUT_NONE);
}

TEST(a_link_tells_the_projects_libraries_from_others) {
    SCOPED(arena) arena = {0};
    struct command list[] = {
        parse(&arena, TOOL_CC, "-shared -lm -Wl,--version-script=v -o lib/libx.so.1.2"),
        parse(&arena, TOOL_CC,
              "-Llib -lx -lz -lFuzzingEngine -Wl,--wrap=open -Wl,-rpath,/p/b/lib -o t"),
        parse(&arena, TOOL_CC, "copied/libx.so.1 /usr/lib/libx.so -o u")};
    struct graph graph = {"/p"};
    graph_connect(&arena, &graph, (struct commands){list, LENGTH(list), 0});
    struct artifact **made = graph.artifacts.items;
    assert_int_equal(graph.artifacts.count, 3);
    assert_string_equal(strings_join(&arena, made[0]->outside, " "), "-lm");
    assert_string_equal(strings_join(&arena, made[1]->outside, " "),
                        "-L/p/b/lib -lz -Wl,--wrap=open");
    assert_string_equal(strings_join(&arena, made[2]->outside, " "), "/usr/lib/libx.so");
    assert_ptr_equal(made[1]->needs.items[0], made[0]);
    assert_ptr_equal(made[2]->needs.items[0], made[0]);
}

TEST(the_options_for_fuzzing_and_for_extras_are_found) {
    static const char *const cases[][4] = {
        {"CMakeLists.txt", "option(X_FUZZERS \"\" OFF)\r\nOPTION (X_TESTS \"\" ON)",
         "-DX_FUZZERS=ON", "-DX_TESTS=OFF"},
        {"CMakeLists.txt", "option(OSS_FUZZ \"\")\nx_set(BUILD_FUZZ OFF CACHE BOOL \"\")",
         "-DBUILD_FUZZ=ON", ""},
        {"CMakeLists.txt", "option(AFL_FUZZ \"\")\noption(FUZZY_MATCH \"\")\n# option(FUZZ \"\")",
         "", ""},
        {"CMakeLists.txt", "include(CTest)\noption(DISABLE_DOCS \"\")\nadd_compile_options(FUZZ)",
         "", "-DBUILD_TESTING=OFF -DDISABLE_DOCS=ON"},
        {"meson.build", "option('fuzzing', type: 'feature')\noption('tests',\n type: 'boolean')",
         "-Dfuzzing=enabled", "-Dtests=false"},
        {"meson.build", "option('fuzz_engine', choices: ['none', 'libfuzzer'])",
         "-Dfuzz_engine=libfuzzer", ""},
        {"configure", "AC_ARG_ENABLE([ossfuzzers], [])\nAC_ARG_ENABLE(doc, [])",
         "--enable-ossfuzzers", "--disable-doc"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct options options = {0};
        system_of(cases[i][0])->read_options(&arena, bytes_of(cases[i][1]), &options);
        assert_string_equal(strings_join(&arena, options_for_fuzzing(&arena, options), " "),
                            cases[i][2]);
        assert_string_equal(strings_join(&arena, options_without_extras(&arena, options), " "),
                            cases[i][3]);
    }
}

TEST(a_failure_names_what_is_missing) {
    static const char *const cases[][2] = {
        {"a.c:1:10: fatal error: 'x/y.h' file not found", "the header x/y.h,"},
        {"a.c:1:10: fatal error: y.h: No such file or directory", "the header y.h,"},
        {"/usr/bin/ld: cannot find -lfoo: No such file", "the library foo,"},
        {"-- Could NOT find Doxygen\nCMake Error at F.cmake:2 (message):\n  Could NOT find ZLIB "
         "(missing: X)",
         "the package ZLIB,"},
        {"meson.build:3:0: ERROR: Dependency \"glib-2.0\" not found, tried pkgconfig",
         "the package glib-2.0,"},
        {"meson.build:3:0: ERROR: C++ shared or static library 'z' not found", "the library z,"},
        {"configure: error: Package requirements (libidn2 >= 2) were not met:",
         "the package libidn2,"},
        {"configure: error: Package requirements (\n\tlibx-0.0\n) were not",
         "the package libx-0.0,"},
        {"checking for x... no\nconfigure: error: libfoo is required", "libfoo is required"},
        {"Can't exec \"autopoint\": No such file", "the program autopoint,"},
        {"error: possibly undefined macro: AX_PTHREAD", "macro AX_PTHREAD,"},
        {"/bin/sh: 1: bison: not found", "the program bison,"},
        {"make[1]: re2c: No such file or directory\nmake[1]: *** [Makefile:2: a.c] Error 127",
         "the program re2c,"},
        {"-- Could NOT find Doxygen\na.c:2:1: error: expected ';'", NULL},
        {"CMake Error at CMakeLists.txt:8 (add_library):\n  Cannot find source file:\n\n    "
         "a/b.cc\n",
         "the source file a/b.cc,"},
        {"a.cc:9:8: error: no member named '__fs' in namespace 'std'\n", "namespace __fs"},
        {"a.cc:9:8: error: 'std::__1' has not been declared\n", "namespace __1"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *reason = diagnose_dependency(&arena, bytes_of(cases[i][0])).reason;
        if (cases[i][1] ? !reason || !strstr(reason, cases[i][1]) : reason != NULL)
            fail_msg("%s: %s", cases[i][0], reason ? reason : "nothing");
    }
}

TEST(the_reason_of_a_failed_build_is_whole_and_has_no_colours) {
    static const char *const cases[][2] = {
        {"\x1b[1ma.cc:3:7: \x1b[0m\x1b[0;1;31merror: \x1b[Kno member\x1b[0m\n  x;\n",
         "the build failed: a.cc:3:7: error: no member"},
        {"CMake Error at a.txt:8 (message):\n  Too\n\n  old.\n\n-- Stopped\n",
         "the build failed: CMake Error at a.txt:8 (message): Too old."},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(diagnose_step(&arena, bytes_of(cases[i][0]), false).reason,
                            cases[i][1]);
}

TEST(a_harness_is_told_from_a_declaration_and_a_call) {
    static const struct {
        const char *text;
        bool defines;
    } cases[] = {
        {"int LLVMFuzzerTestOneInput(const char *d, size_t n) // entry\r\n{", true},
        {"int LLVMFuzzerTestOneInput (const char *d, size_t n __attribute__((unused))) {", true},
        {"extern \"C\" int LLVMFuzzerTestOneInput(const char *d, size_t n) noexcept try {", true},
        {"DEFINE_TEXT_PROTO_FUZZER(const Message &m) {", true},
        {"int main(int c, char **v) { return LLVMFuzzerRunDriver(&c, &v, one); }", true},
        {"int LLVMFuzzerTestOneInput(const char *d, size_t n);\nint main() {", false},
        {"if (LLVMFuzzerTestOneInput(d, n)) {", false},
        {"// int LLVMFuzzerTestOneInput(const char *d, size_t n) {", false},
        {"int LLVMFuzzerTestOneInput(", false},
    };
    SCOPED(arena) arena = {0};
    struct error error;
    const char *folder;
    assert_true(folder_make_temporary(&arena, &folder, &error));
    const char *path = path_join(&arena, folder, "t.c");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_true(file_replace_lazily(path, bytes_of(cases[i].text), &error));
        if (source_defines_harness(path) != cases[i].defines)
            fail_msg("%s", cases[i].text);
    }
    path_remove(folder);
}

TEST(the_projects_own_code_is_told_by_its_path) {
    static const struct {
        const char *path;
        bool is_own;
    } cases[] = {{"/p/src/a.c", true},    {"/p/src/fuzzy.c", true},   {"/elsewhere/fuzz.c", true},
                 {"/p/tests/a.c", false}, {"/p/src/Fuzzer.c", false}, {"/p/fuzzy/fuzz_a.c", false}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(unit_is_product(&(struct graph){"/p"}, &(struct unit){cases[i].path}),
                         cases[i].is_own);
}

TEST(a_mangled_name_gives_its_identifier) {
    static const char *const cases[][2] = {{"parse2", "parse2"},
                                           {"_Z5parse4Node", "parse"},
                                           {"_ZNK3lib4Node5parseEv", "parse"},
                                           {"_Z99x", "x"}};
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(symbol_identifier(&arena, cases[i][0]), cases[i][1]);
}

RUN(cmocka_unit_test(the_reason_of_a_failed_build_is_whole_and_has_no_colours),
    cmocka_unit_test(a_command_keeps_what_decides_the_meaning_of_the_code),
    cmocka_unit_test(a_command_says_what_it_makes_and_of_what),
    cmocka_unit_test(a_link_tells_the_projects_libraries_from_others),
    cmocka_unit_test(the_options_for_fuzzing_and_for_extras_are_found),
    cmocka_unit_test(a_failure_names_what_is_missing),
    cmocka_unit_test(a_harness_is_told_from_a_declaration_and_a_call),
    cmocka_unit_test(the_projects_own_code_is_told_by_its_path),
    cmocka_unit_test(a_mangled_name_gives_its_identifier))
