#include "unit.h"

#include "engine/mutator.h"
#include "engine/spellings.h"
#include "fuzzgate.h"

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
    struct pool *pool = mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct rng rng = {10};
    size_t changed = 0;
    memcpy(pool->data, "a(1 b)\n22", 10);
    words_add(&words, (struct span){pool->data, 3});
    struct material material = {&rng, &words, &words, &words, &words, &words, &queue, pool};
    for (size_t capacity = 1; capacity <= 200; capacity++) {
        struct input input = {.data = memory_zeroed(capacity), .capacity = capacity};
        for (int round = 0; round < 1000; round++) {
            uint64_t before = hash_span(input_span(&input));
            mutator_apply(&mutator, &material, 0, &input);
            assert_true(input.size <= capacity);
            changed += hash_span(input_span(&input)) != before;
        }
        free(input.data);
    }
    assert_true(changed > 180000);
    munmap(pool, sizeof *pool);
}

RUN(cmocka_unit_test(every_scanner_finds_the_new_features_and_clears_the_counters),
    cmocka_unit_test(spellings_read_back),
    cmocka_unit_test(an_insertion_corrects_the_lengths_around_it),
    cmocka_unit_test(mutants_stay_within_their_capacity))
