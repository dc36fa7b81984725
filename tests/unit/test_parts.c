#include "unit.h"

#include "coverage/origins.h"
#include "coverage/parts.h"

/* A letter for each part, in the order of `enum part_kind`; a capital if it ran. */
static enum code_proof judge(const char *letters, bool all_inputs) {
    static const char kinds[] = "pihfus";
    struct arena arena = {0};
    struct parts parts = {0};
    char marks[16] = {0};
    for (uint32_t i = 0; letters[i]; i++) {
        struct part *part = LIST_PUSH(&arena, &parts);
        part->kind = (enum part_kind)(strchr(kinds, letters[i] | ' ') - kinds);
        *LIST_PUSH(&arena, &part->before) = i;
        marks[i] = (char)(letters[i] < 'a');
    }
    enum code_proof proof = parts_judge(parts, (struct bytes){marks, sizeof marks}, all_inputs);
    arena_release(&arena);
    return proof;
}

TEST(what_ran_decides) {
    static const struct {
        const char *parts;
        enum code_proof of_all, of_some;
    } rows[] = {
        {"", CODE_SEEN, CODE_SEEN},
        {"P", CODE_SEEN, CODE_SEEN},
        {"Pp", CODE_SEEN, CODE_SEEN},
        {"i", CODE_SEEN, CODE_SEEN},
        {"p", CODE_ONLY_HARNESS, CODE_UNDECIDED},
        {"pI", CODE_SEEN, CODE_SEEN},
        {"pH", CODE_SEEN, CODE_UNDECIDED},
        {"f", CODE_SEEN, CODE_UNDECIDED},
        {"F", CODE_ONLY_FOREIGN, CODE_UNDECIDED},
        {"FH", CODE_ONLY_FOREIGN, CODE_UNDECIDED},
        {"Fp", CODE_ONLY_FOREIGN, CODE_UNDECIDED},
        {"FP", CODE_SEEN, CODE_SEEN},
        {"FI", CODE_SEEN, CODE_SEEN},
        {"u", CODE_SEEN, CODE_UNDECIDED},
        {"Pu", CODE_SEEN, CODE_UNDECIDED},
        {"PU", CODE_UNINSTRUMENTED, CODE_UNINSTRUMENTED},
        {"Ps", CODE_SEEN, CODE_UNDECIDED},
        {"PS", CODE_UNSANITIZED, CODE_UNSANITIZED},
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        if (judge(rows[i].parts, true) != rows[i].of_all ||
            judge(rows[i].parts, false) != rows[i].of_some)
            fail_msg("the parts '%s'", rows[i].parts);
}

TEST(what_some_inputs_prove_no_further_input_takes_back) {
    struct rng rng = {1};
    for (size_t round = 0; round < 5000; round++) {
        char some[6] = "", more[6] = "";
        for (size_t i = 0, count = rng_below(&rng, sizeof some); i < count; i++) {
            some[i] = "pihfusPIHFUS"[rng_below(&rng, 12)];
            more[i] = (char)(rng_one_in(&rng, 2) ? some[i] & ~' ' : some[i]);
        }
        if (judge(some, false) != CODE_UNDECIDED)
            assert_int_equal(judge(some, false) == CODE_SEEN, judge(more, true) == CODE_SEEN);
    }
}

TEST(a_block_without_a_counter_needs_one_on_each_side) {
    struct part part = {.before = {(uint32_t[]){0}, 1}, .after = {(uint32_t[]){1, 2}, 2}};
    assert_true(part_ran(&part, (struct bytes){"\1\0\1", 3}));
    assert_false(part_ran(&part, (struct bytes){"\1\0\0", 3}));
    assert_false(part_ran(&part, (struct bytes){"\0\1\1", 3}));
}

TEST(names_tell_the_harness_from_the_project) {
    static const struct {
        const char *path;
        enum file_origin origin;
    } rows[] = {
        {"a.c", FILE_HARNESS},
        {"fuzz/io.c", FILE_HARNESS},
        {"tests/io.c", FILE_HARNESS},
        {"src/FuzzTools.cc", FILE_HARNESS},
        {"helpers.h", FILE_HARNESS},
        {"util.c", FILE_HELPER},
        {"src/util.c", FILE_PROJECT},
        {"src/fuzzy.c", FILE_PROJECT},
        {"latest.c", FILE_PROJECT},
        {"/srv/tests/lib/io.c", FILE_PROJECT},
        {"/usr/src/app/io.c", FILE_PROJECT},
        {"/usr/include/zlib.h", FILE_FOREIGN},
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        if (origin_of_file("a.c", rows[i].path) != rows[i].origin)
            fail_msg("%s", rows[i].path);
}

RUN(cmocka_unit_test(what_ran_decides),
    cmocka_unit_test(what_some_inputs_prove_no_further_input_takes_back),
    cmocka_unit_test(a_block_without_a_counter_needs_one_on_each_side),
    cmocka_unit_test(names_tell_the_harness_from_the_project))
