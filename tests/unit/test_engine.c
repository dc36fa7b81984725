#include "unit.h"

#include "engine/mutators/mutator.h"
#include "engine/mutators/scanf_example.h"
#include "engine/mutators/spellings.h"
#include "engine/mutators/text_mutations.h"
#include "fuzzgate.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { EDGES = 5003 };

TEST(every_scanner_finds_the_new_features_and_clears_the_counters) {
    static uint8_t counts[EDGES], seen[EDGES + COUNTER_GROUP_BYTES], live[EDGES];
    static const struct counters counters = {{{live, EDGES, 0}}, 1, sizeof seen};
    static const uint8_t zeros[EDGES];
    struct rng rng = {7};
    for (int round = 0; round < 500; round++) {
        size_t novel = 0;
        uint64_t path = 0;
        memset(counts, 0, sizeof counts);
        for (size_t hits = rng_below(&rng, SCAN_MAX_FEATURES); hits; hits--) {
            size_t edge = hits == 1 ? EDGES - 1 : rng_below(&rng, EDGES);
            counts[edge] = (uint8_t)rng_length(&rng, 255);
            seen[edge] = (uint8_t)rng_next(&rng);
        }
        for (size_t edge = 0; edge < EDGES; edge++)
            novel += (counter_bucket(counts[edge]) & ~seen[edge]) != 0;
        for (enum scanner scanner = SCANNER_PORTABLE; scanner <= scanner_best(); scanner++) {
            struct scan scan;
            memcpy(live, counts, sizeof live);
            counters_scan(&counters, scanner, seen, &scan);
            assert_int_equal(scan.novel_count, novel);
            for (size_t i = 0; i < novel; i++)
                assert_int_equal(scan.novel[i].bucket, counter_bucket(counts[scan.novel[i].edge]));
            assert_memory_equal(live, zeros, sizeof live);
            assert_true(scanner == SCANNER_PORTABLE || scan.path == path);
            path = scan.path;
        }
    }
}

TEST(spellings_read_back) {
    struct rng rng = {8};
    for (int round = 0; round < 2000; round++) {
        uint64_t value = rng_next(&rng) >> rng_below(&rng, 64), back;
        for (enum spelling spelling = SPELLING_UNSIGNED; spelling < SPELLING_UTF8; spelling++) {
            uint8_t text[SPELLING_MAX_BYTES];
            size_t size = spell(spelling, value, 8, text);
            assert_int_equal(spelling_read(spelling, (struct span){text, size}, &back), size);
            assert_int_equal(back, value);
        }
    }
    uint8_t text[SPELLING_MAX_BYTES];
    assert_int_equal(encode(ENCODING_BASE64, (struct span){(const uint8_t *)"gate", 4}, text), 6);
    assert_memory_equal(text, "Z2F0ZQ", 6);
}

TEST(an_insertion_corrects_the_lengths_around_it) {
    uint8_t data[16] = {0x30, 7, 0x04, 2, 'a', 'b', 0x05, 1, 'c'};
    struct input input = {data, 9, sizeof data, &(struct rng){9}};
    assert_true(input_replace(&input, 5, 0, (struct span){(const uint8_t *)"xyz", 3}));
    assert_memory_equal(
        data, ((uint8_t[]){0x30, 10, 0x04, 5, 'a', 'x', 'y', 'z', 'b', 0x05, 1, 'c'}), 12);
    assert_false(input_replace(&input, 0, 0, (struct span){(const uint8_t *)"too long", 8}));
}

static struct span span_of(const char *text) {
    return (struct span){(const uint8_t *)text, strlen(text)};
}

static struct pool *map_pool(void) {
    return mmap(NULL, sizeof(struct pool), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

TEST(a_unit_is_a_token_a_string_or_a_pair_of_brackets) {
    static const struct {
        const char *text;
        size_t at, start, end;
    } cases[] = {
        {"f(a_1, 2)", 3, 2, 5},
        {"f(a, [2]) x", 1, 1, 9},
        {"f(a, \")\") x", 1, 1, 9},
        {"'a' b 'c'", 4, 4, 5},
        {"x = \"a\\\"b\";", 8, 4, 10},
        {"it's (open", 2, 2, 3},
        {"it's (open", 5, 5, 6},
        {"f(a)", 3, 3, 3},
        {"a   b", 1, 1, 5},
        {"a", 1, 1, 1},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct span text = span_of(cases[i].text);
        assert_int_equal(token_start(text, cases[i].at), cases[i].start);
        assert_int_equal(unit_end(text, cases[i].start), cases[i].end);
    }
}

TEST(text_is_changed_by_what_other_inputs_had_in_the_same_place) {
    static const struct {
        bool (*mutation)(const struct mutation_sources *, struct input *);
        const char *from, *to; /* NULL for none */
    } cases[] = {
        {replace_unit, "x = [1];", "x = [2, 3];"},
        {replace_unit, "one = two", "one = one"},
        {replace_phrase, "x = 1;", "x = g([2, 3]);"},
        {replace_operand, "f(a + b)", "f(g([2, 3]))"},
        {continue_phrase, "x =", "x =g([2, 3])"},
        {embed_in_phrase, "a + b", "g([a + b, 3])"},
        {close_brackets, "f({a: [1], b", "f({a: [1], b})"},
        {replace_unit, "\x81\x82\x01(\x83\x84", NULL},
    };
    static struct phrases phrases;
    static struct words none;
    struct pool *pool = map_pool();
    struct rng rng = {11};
    struct span known = span_of("y = g([2, 3]);");
    memcpy(pool->data, known.data, known.size);
    phrases_learn(&phrases, pool, (struct record){.size = (uint32_t)known.size}, &rng);
    struct mutation_sources sources = {&rng, &none, .strings = &none, .pool = pool,
                                       .phrases = &phrases};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        bool made = false;
        for (int round = 0; round < 20000 && !made; round++) {
            char text[64] = "";
            struct input input = {(uint8_t *)text, 0, sizeof text - 1};
            input_set(&input, span_of(cases[i].from));
            made = cases[i].mutation(&sources, &input);
            text[input.size] = 0;
            made &= !cases[i].to || strcmp(text, cases[i].to) == 0;
        }
        assert_int_equal(made, cases[i].to != NULL);
    }
    munmap(pool, sizeof *pool);
}

TEST(an_edit_in_a_window_moves_what_follows_and_corrects_the_lengths_before) {
    uint8_t data[12] = {0x30, 7, 0x04, 2, 'a', 'b', 0x05, 1, 'c'};
    struct input input = {data, 9, sizeof data, &(struct rng){9}};
    input_narrow(&input, 4, 2);
    assert_false(input_replace(&input, 1, 0, span_of("wxyz")));
    assert_true(input_replace(&input, 1, 0, span_of("xyz")));
    input_widen(&input);
    assert_int_equal(input.size, 12);
    assert_memory_equal(
        input.data, ((uint8_t[]){0x30, 10, 0x04, 5, 'a', 'x', 'y', 'z', 'b', 0x05, 1, 'c'}), 12);
}

/* Some changes are made only for a harness that has this. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed) {
    memset(data, (int)seed, max_size);
    return size;
}

/* Under ASan, the block of exactly the capacity shows any write past it. */
TEST(mutants_stay_within_their_capacity) {
    static struct words words;
    static struct queue queue = {.count = 1, .entries = {{.record = {.size = 9}}}};
    static struct mutator mutator;
    static struct phrases phrases;
    struct pool *pool = map_pool();
    struct rng rng = {10};
    size_t changed = 0;
    memcpy(pool->data, "a(1 b)\n22", 10);
    words_add(&words, (struct span){pool->data, 3});
    struct mutation_sources sources = {&rng,   &words, &words, &words,  &words,
                                       &words, &queue, pool,   &phrases};
    phrases_learn(&phrases, pool, queue.entries[0].record, &rng);
    for (size_t capacity = 1; capacity <= 200; capacity++) {
        struct input input = {.data = memory_zeroed(capacity), .capacity = capacity};
        for (int round = 0; round < 1000; round++) {
            uint64_t before = hash_span(input_span(&input));
            mutator_apply(&mutator, &sources, 0, &input);
            assert_true(input.size <= capacity);
            changed += hash_span(input_span(&input)) != before;
        }
        free(input.data);
    }
    assert_true(changed > 180000);
    munmap(pool, sizeof *pool);
}

TEST(scanf_accepts_the_example_of_a_format) {
    static const char *const formats[] = {
        "%4d-%2d-%2dT%2d:%2d", "HEAD*%8s END!%05d%05d%05d", "%3s,%d%d",    "%02d%3s%02d",
        "100%% %*d %lx%n",     "%[a-z]=%[^;];%c%2c",        "%[]x] %lf%u", "%s %hhu/%1s"};
    int (*volatile scan)(const char *, const char *, ...) = sscanf;
    for (size_t i = 0; i < LENGTH(formats); i++) {
        struct scanf_example example =
            scanf_example_of((struct span){(const uint8_t *)formats[i], strlen(formats[i])});
        uint64_t places[5][16];
        char text[EXAMPLE_MAX_BYTES + 1] = {0};
        memcpy(text, example.text, example.size);
        assert_true(example.assigned > 0);
        assert_int_equal(
            scan(text, formats[i], places[0], places[1], places[2], places[3], places[4]),
            example.assigned);
    }
    assert_int_equal(scanf_example_of((struct span){(const uint8_t *)"50%", 3}).size, 0);
    assert_int_equal(scanf_example_of((struct span){(const uint8_t *)"%[ab", 4}).size, 0);
}

RUN(cmocka_unit_test(every_scanner_finds_the_new_features_and_clears_the_counters),
    cmocka_unit_test(spellings_read_back), cmocka_unit_test(scanf_accepts_the_example_of_a_format),
    cmocka_unit_test(an_insertion_corrects_the_lengths_around_it),
    cmocka_unit_test(a_unit_is_a_token_a_string_or_a_pair_of_brackets),
    cmocka_unit_test(text_is_changed_by_what_other_inputs_had_in_the_same_place),
    cmocka_unit_test(an_edit_in_a_window_moves_what_follows_and_corrects_the_lengths_before),
    cmocka_unit_test(mutants_stay_within_their_capacity))
