#include "unit.h"

#include "base/text.h"
#include "kinds/go/flat.h"
#include "kinds/go/input.h"
#include "kinds/go/tags.h"
#include "kinds/go/tokens.h"

TEST(a_file_gets_the_fewest_tags_that_build_it) {
    static const struct {
        const char *name, *source, *given, *tags; /* the last is NULL if it is not built */
    } cases[] = {
        {"a_test.go", "package a\n//go:build never\n", "", ""},
        {"a_test.go", "//go:build slow\n\npackage a\n", "", "slow"},
        {"a_test.go", "\xEF\xBB\xBF//go:build slow && go1.18\r\n", "", "slow"},
        {"a.go", "// A licence.\n\n// +build gofuzz\n", "own", "own,gofuzz"},
        {"a.go", "// +build a,b c\n// +build !d,e\n", "", "c,e"},
        {"a.go", "//go:build x\n// +build y\n", "", "x"},
        {"a.go", "//go:build (a && b) || c\n", "", "c"},
        {"a.go", "//go:build a || b\n", "b", "b"},
        {"a.go", "//go:build !(a || windows) && unix && cgo\n", "", ""},
        {"a.go", "//go:build !a\n", "a", NULL},
        {"a.go", "//go:build windows && a\n", "", NULL},
        {"a.go", "//go:build ignore\n", "", NULL},
        {"a.go", "//go:build goexperiment.arenas\n", "", NULL},
        {"a.go", "//go:build ((((\n", "", NULL},
        {"a_windows_test.go", "", "", NULL},
        {"a_linux_s390x.go", "", "", NULL},
        {"a_linux_test.go", "", "", ""},
        {"windows_test.go", "", "", ""},
        {"_a_test.go", "", "", NULL},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED(arena) arena = {0};
        struct strings tags = bytes_split(&arena, bytes_of(cases[i].given), ",");
        bool built = go_tags_complete(&arena, cases[i].name, bytes_of(cases[i].source), &tags);
        assert_string_equal(built ? strings_join(&arena, tags, ",") : "not built",
                            cases[i].tags ? cases[i].tags : "not built");
    }
}

TEST(a_literal_is_read_as_go_reads_it) {
    static const struct {
        const char *types, *lines, *written; /* the last is NULL if they do not fit */
    } cases[] = {
        {"int8", "int8(-128)", "int8(-128)"},
        {"int8", "int8(128)", NULL},
        {"int", "int(0x10)", "int(16)"},
        {"int64", "int64(-9223372036854775808)", "int64(-9223372036854775808)"},
        {"uint64", "uint64(18446744073709551615)", "uint64(18446744073709551615)"},
        {"uint64", "uint64(18446744073709551616)", NULL},
        {"uint", "uint(-1)", NULL},
        {"uint8", "byte('\\xff')", "uint8(255)"},
        {"uint8", "byte('\xc3\xbf')", "uint8(255)"},
        {"uint8", "byte('\\u0100')", NULL},
        {"uint8", "uint8(97)", "byte('a')"},
        {"int32", "rune('\\'')", "int32(39)"},
        {"int32", "rune('\\U0001f600')", "int32(128512)"},
        {"int32", "int32(-1)", "int32(-1)"},
        {"int32", "rune('ab')", NULL},
        {"bool", "bool(true)", "bool(true)"},
        {"bool", "bool(1)", NULL},
        {"float32", "float32(0.1)", "float32(0.1)"},
        {"float64", "float64(-0)", "float64(-0)"},
        {"float64", "float64(5e-324)", "float64(4.94066e-324)"},
        {"float64", "float64(+Inf)", "float64(+Inf)"},
        {"float64", "float64(NaN)", "math.Float64frombits(0x7ff8000000000001)"},
        {"float32", "math.Float32frombits(0x7f800001)", "math.Float32frombits(0x7f800001)"},
        {"[]uint8", "[]byte(\"\\a\\u00e9\\\"\")", "[]byte(\"\\x07\\xc3\\xa9\\\"\")"},
        {"[]uint8", "string(\"\")", NULL},
        {"string int string",
         " string(\"\\xf8\\x1e\\xf8\") \r\n\r\nint(1)\r\nstring(\"\\xf8\\x1d\")",
         "string(\"\\xf8\\x1e\\xf8\")\nint(1)\nstring(\"\\xf8\\x1d\")"},
        {"int int", "int(1)", NULL},
        {"int", "int(1)\nint(2)", NULL},
        {"int", "int(1", NULL},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED(arena) arena = {0};
        SCOPED(buffer) flat = {0}, file = {0};
        struct go_arguments arguments = go_arguments_parse(&arena, bytes_of(cases[i].types));
        const char *text = arena_printf(&arena, GO_INPUT_HEADING "\n%s\n", cases[i].lines);
        if (go_flat_from_file(arguments, bytes_of(text), &flat))
            go_flat_to_file(arguments, buffer_view(&flat), &file);
        assert_string_equal(buffer_text(&file),
                            cases[i].written
                                ? arena_printf(&arena, GO_INPUT_HEADING "\n%s\n", cases[i].written)
                                : "");
    }
}

TEST(any_flat_input_gives_a_file_that_reads_back) {
    struct rng rng = {1};
    for (int round = 0; round < 2000; round++) {
        SCOPED(arena) arena = {0};
        SCOPED(buffer) file = {0}, flat = {0}, again = {0};
        struct go_arguments arguments = go_arguments_parse(
            &arena, bytes_of("string float32 []uint8 float64 int16 bool int32 uint8 string"));
        struct bytes input = random_bytes(&arena, &rng, 60);
        for (size_t i = 0; i < input.size; i++)
            if (rng_one_in(&rng, 3))
                ((char *)input.data)[i] = "\xf8\x1e\x1d"[rng_below(&rng, 3)];
        go_flat_to_file(arguments, input, &file);
        assert_true(go_flat_from_file(arguments, buffer_view(&file), &flat));
        go_flat_to_file(arguments, buffer_view(&flat), &again);
        assert_string_equal(again.data, file.data);
    }
}

TEST(code_has_no_comments_and_no_literals) {
    static const char *const cases[][2] = {
        {"a // it's (\nb", "a \nb"},
        {"a/*/\nfunc F()\n*/b", "ab"},
        {"a`\nfunc F(\\`b", "ab"},
        {"a\"\\\"//\"b'\"'c'\\''d", "abcd"},
        {"func F(\r\n\tf *F, // why\r\n) {\r\n", "func F(\r \tf *F) {\r\n"},
        {"f((,)\n)\n)\n", "f(())\n)\n"},
        {"a/* open", "a"},
        {"a\"open\\", "a"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED(arena) arena = {0};
        assert_string_equal(go_code_of(&arena, bytes_of(cases[i][0])).data, cases[i][1]);
    }
}

RUN(cmocka_unit_test(a_file_gets_the_fewest_tags_that_build_it),
    cmocka_unit_test(code_has_no_comments_and_no_literals),
    cmocka_unit_test(a_literal_is_read_as_go_reads_it),
    cmocka_unit_test(any_flat_input_gives_a_file_that_reads_back))
