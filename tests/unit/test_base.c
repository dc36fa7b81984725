#include "unit.h"

#include "base/files.h"
#include "base/json.h"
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

RUN(cmocka_unit_test(durations_are_read_as_people_write_them),
    cmocka_unit_test(sizes_and_dates_are_checked),
    cmocka_unit_test(base64_and_sequences_come_back_whole),
    cmocka_unit_test(any_bytes_become_harmless_text),
    cmocka_unit_test(commands_and_paths_are_spelled_safely))
