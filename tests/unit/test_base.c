#include "unit.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/sequence.h"

TEST(durations_are_read_as_people_write_them) {
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"90", 90},      {"90s", 90},     {" 5 m ", 300},
                {"1h30m", 5400}, {"250ms", 0.25}, {"1.5", 1.5}};
    static const char *const bad[] = {"",   "0",    "-1",   "1e3",  "nan", "inf",
                                      "5x", "1m1h", "1m30", "0x10", "m"};
    struct error error;
    double seconds;
    for (size_t i = 0; i < LENGTH(good); i++) {
        assert_true(parse_duration(good[i].text, &seconds, &error));
        assert_true(seconds == good[i].seconds);
    }
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_false(parse_duration(bad[i], &seconds, &error));
}

TEST(sizes_and_dates_are_checked) {
    struct error error;
    uint64_t bytes;
    assert_true(parse_size("512MiB", &bytes, &error) && bytes == 512 << 20);
    assert_true(parse_size("4GB", &bytes, &error) && bytes == 4000000000);
    assert_false(parse_size("4G", &bytes, &error));
    assert_false(parse_size("99999999TiB", &bytes, &error));
    assert_false(parse_count("18446744073709551616", 0, UINT64_MAX, &bytes, &error));
    assert_true(check_date("2028-02-29", &error));
    assert_false(check_date("2027-02-29", &error));
    assert_string_equal(label_duration(298.2).text, "4m58s");
    assert_string_equal(label_count(999600).text, "1M");
}

TEST(base64_and_sequences_come_back_whole) {
    struct rng rng = {1};
    for (int round = 0; round < 2000; round++) {
        struct arena arena = {0};
        struct buffer decoded = {0}, file = {0};
        struct sequence sequence = {.rounds = 1 + rng_below(&rng, 2)};
        for (size_t count = 1 + rng_below(&rng, 3); count; count--)
            *LIST_PUSH(&arena, &sequence) = rng_one_in(&rng, 4)
                                                ? bytes_of("fuzzgate-sequence 1\n1\n1\na\n")
                                                : random_bytes(&arena, &rng, 20);
        sequence_encode(&sequence, &file);
        assert_true(base64_decode(&decoded, base64_encode(&arena, buffer_view(&file))));
        struct sequence back = sequence_decode(&arena, buffer_view(&decoded));
        assert_int_equal(back.count, sequence.count);
        assert_int_equal(back.rounds > 1, sequence.rounds > 1);
        for (size_t i = 0; i < sequence.count; i++)
            assert_true(bytes_equal(back.items[i], sequence.items[i]));
        buffer_release(&decoded);
        buffer_release(&file);
        arena_release(&arena);
    }
}

TEST(only_whole_and_shortest_utf8_is_a_character) {
    static const struct {
        const char *text;
        size_t size;
    } cases[] = {{"a\xc3", 1},
                 {"\xc3\xa9z", 2},
                 {"\xe2\x82\xac\xc3\xa9", 3},
                 {"\xef\xbf\xbf", 3},
                 {"\xf4\x8f\xbf\xbf", 4},
                 {"\xc3", 0},
                 {"\xc3z", 0},
                 {"\xa9z", 0},
                 {"\xc0\x80", 0},
                 {"\xe0\x9f\xbf", 0},
                 {"\xed\xa0\x80", 0},
                 {"\xf4\x90\x80\x80", 0}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(utf8_size(bytes_of(cases[i].text)), cases[i].size);
}

TEST(base64_may_be_wrapped_or_lack_its_padding) {
    static const char *const cases[][2] = {{"", ""},        {"YQ==", "a"}, {"YQ", "a"},
                                           {"YR==", "a"},   {"YWI", "ab"}, {" YW\nJj\r\n", "abc"},
                                           {"YWJjZ", NULL}, {"YW-j", NULL}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct buffer decoded = {0};
        assert_int_equal(base64_decode(&decoded, cases[i][0]), cases[i][1] != NULL);
        if (cases[i][1])
            assert_true(bytes_equal(buffer_view(&decoded), bytes_of(cases[i][1])));
        buffer_release(&decoded);
    }
}

TEST(a_map_keeps_the_order_of_insertion) {
    struct arena arena = {0};
    struct map map = {0};
    assert_true(!map_has(&map, "b") && !map_get(&map, "b") && !map_keys(&arena, &map).count);
    map_put_number(&map, "b", -7);
    map_put(&map, "\xff", &arena);
    assert_true(map_add(&map, "gone") && map_add(&map, "a") && !map_add(&map, "b"));
    map_remove(&map, "gone");
    assert_true(map_number(&map, "b") == -7 && map_get(&map, "\xff") == &arena);
    assert_string_equal(strings_join(&arena, map_keys(&arena, &map), " "), "b \xff a");
    map_release(&map);
    arena_release(&arena);
}

TEST(any_bytes_become_harmless_text) {
    struct rng rng = {2};
    for (int round = 0; round < 2000; round++) {
        struct arena arena = {0};
        struct buffer shown = {0};
        struct bytes bytes = random_bytes(&arena, &rng, 40);
        escape_terminal(&shown, bytes, false);
        for (size_t i = 0; i < shown.size; i++)
            assert_true((uint8_t)shown.data[i] >= ' ' || shown.data[i] == '\t');
        json_t *string = json_from_bytes(bytes), *checked = json_string(json_string_value(string));
        assert_non_null(checked); /* jansson refuses what is not UTF-8 */
        json_decref(string);
        json_decref(checked);
        buffer_release(&shown);
        arena_release(&arena);
    }
}

TEST(commands_and_paths_are_spelled_safely) {
    struct arena arena = {0};
    struct strings words = {0};
    struct buffer shown = {0};
    STRINGS_ADD(&arena, &words, "a", "it's $x", "");
    assert_string_equal(shell_join(&arena, words), "a 'it'\\''s $x' ''");
    escape_terminal(&shown, bytes_of("  ::error::x"), false);
    assert_string_equal(buffer_text(&shown), "  \\x3a:error::x");
    assert_string_equal(path_absolute(&arena, "/a/./b/../../../c//d/"), "/c/d");
    assert_string_equal(path_relative("/a/b", "/a/bc/d"), "/a/bc/d");
    assert_string_equal(path_relative("/a/b", "/a/b/c"), "c");
    buffer_release(&shown);
    arena_release(&arena);
}

TEST(text_is_split_at_gaps_and_nuls) {
    static const struct {
        struct bytes text;
        const char *gaps, *pieces;
    } cases[] = {{{" a,,b c ", 8}, ", ", "a|b|c"},
                 {{"a b\0\0c\0", 7}, "", "a b|c"},
                 {{"a\r\nb", 4}, "\r\n", "a|b"},
                 {{0}, " ", ""}};
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(
            strings_join(&arena, bytes_split(&arena, cases[i].text, cases[i].gaps), "|"),
            cases[i].pieces);
}

TEST(setting_a_variable_replaces_each_entry_of_that_name) {
    SCOPED(arena) arena = {0};
    struct strings variables = {0};
    STRINGS_ADD(&arena, &variables, "A=1", "AB=2", "A=3");
    environment_set(&arena, &variables, "A=");
    environment_set(&arena, &variables, "B=4");
    assert_string_equal(strings_join(&arena, variables, " "), "A= AB=2 A= B=4");
}

TEST(folders_are_listed_in_order_with_or_without_dot_files) {
    SCOPED(arena) arena = {0};
    struct error error;
    const char *top;
    assert_true(folder_make_temporary(&arena, &top, &error));
    assert_true(folder_is_empty(top));
    assert_true(link_make("absent", path_join(&arena, top, ".hidden"), &error));
    assert_false(folder_is_empty(top));
    assert_true(link_make("absent", path_join(&arena, top, "b/c/d"), &error));
    assert_true(file_replace_lazily(path_join(&arena, top, "a"), bytes_of(""), &error));
    assert_string_equal(strings_join(&arena, folder_list(&arena, top), " "), "a b");
    assert_string_equal(strings_join(&arena, folder_list_all(&arena, top), " "), ".hidden a b");
    path_remove(top);
    assert_int_equal(folder_list_all(&arena, top).count, 0);
    assert_false(folder_is_empty(top));
}

RUN(cmocka_unit_test(text_is_split_at_gaps_and_nuls),
    cmocka_unit_test(setting_a_variable_replaces_each_entry_of_that_name),
    cmocka_unit_test(folders_are_listed_in_order_with_or_without_dot_files),
    cmocka_unit_test(durations_are_read_as_people_write_them),
    cmocka_unit_test(sizes_and_dates_are_checked),
    cmocka_unit_test(base64_and_sequences_come_back_whole),
    cmocka_unit_test(only_whole_and_shortest_utf8_is_a_character),
    cmocka_unit_test(base64_may_be_wrapped_or_lack_its_padding),
    cmocka_unit_test(a_map_keeps_the_order_of_insertion),
    cmocka_unit_test(any_bytes_become_harmless_text),
    cmocka_unit_test(commands_and_paths_are_spelled_safely))
