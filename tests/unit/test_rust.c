#include "unit.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/rust/flags.h"
#include "kinds/rust/outline.h"

TEST(flags_that_hide_the_source_are_left_out) {
    static const char *const cases[][2] = {
        {"--cfg a -C target-cpu=native", "--cfg a -Ctarget-cpu=native"},
        {"-C strip=symbols --cfg=a -Cdebuginfo=0", "--cfg=a"},
        {"--codegen link-arg=-s -Clink-arg=-Wl,--strip-all -Clink-arg=-lz", "-Clink-arg=-lz"},
        {"--remap-path-prefix a=b --remap-path-prefix=c=d -Dwarnings", "-Dwarnings"},
        {"-Cdebuginfo=2 -C", "-Cdebuginfo=2 -C"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct strings given = bytes_split(&arena, bytes_of(cases[i][0]), " ");
        assert_string_equal(strings_join(&arena, rust_usable_flags(&arena, given), " "),
                            cases[i][1]);
    }
}

#define CHECK "{ bolero::check!().for_each(|_| ()); }"

TEST(tests_of_bolero_are_found_with_their_modules) {
    static const char *const cases[][2] = {
        {"#[test] fn a() " CHECK " #[test] fn b() {}", "a"},
        {"\xef\xbb\xbf#[cfg(test)]\r\nmod t {\r\n#[test]\r\n#[ignore]\r\nfn a() " CHECK "}",
         "t::a"},
        {"mod m { mod n {} #[test] fn a() " CHECK "} #[test] fn b() " CHECK, "m::a b"},
        {"fn help<'a>(x: [&'a u8; 2]) " CHECK " #[test] fn a() { help() }", "a"},
        {"/* /* */ #[test] fn a() " CHECK " */ // #[test] fn b() " CHECK, ""},
        {"const A: &str = r#\"\"{\"#; const B: char = '{'; const C: &str = \"\\\"}\";"
         "type F = fn(u8); impl A { fn x() {} } #[test] fn a() " CHECK,
         "a"},
        {"#[test] fn a() { check!(1 == 1); }", ""},
        {"pub mod flat; #[path = \"flat/deep/mod.rs\"] mod moved; mod absent;", "flat::deep::a"},
        {"#[path = \"flat/deep/mod.rs\"] mod moved; #[path = \"lib.rs\"] mod again;", "moved::a"},
        {"#[test] fn a() { \"", ""},
    };
    SCOPED(arena) arena = {0};
    struct error error;
    const char *folder;
    assert_true(folder_make_temporary(&arena, &folder, &error));
    const char *root = path_join(&arena, folder, "lib.rs");
    assert_true(
        file_replace_lazily(path_join(&arena, folder, "flat.rs"), bytes_of("mod deep;"), &error));
    assert_true(file_replace_lazily(path_join(&arena, folder, "flat/deep/mod.rs"),
                                    bytes_of("#[test] fn a() " CHECK), &error));
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct strings found = {0};
        assert_true(file_replace_lazily(root, bytes_of(cases[i][0]), &error));
        struct outline outline = outline_of_unit(&arena, root);
        FOR_EACH(function, outline)
            if (function->is_test && function->checks)
                strings_add(&arena, &found, function->path);
        assert_string_equal(strings_join(&arena, found, " "), cases[i][1]);
    }
    path_remove(folder);
}

RUN(cmocka_unit_test(flags_that_hide_the_source_are_left_out),
    cmocka_unit_test(tests_of_bolero_are_found_with_their_modules))
