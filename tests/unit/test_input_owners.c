#include "unit.h"

#include "base/files.h"
#include "base/text.h"
#include "config/input_owners.h"

struct row {
    const char *harnesses, *files;
    const char *expected; /* the files of each harness, with " | " between harnesses */
};

static struct strings split(struct arena *arena, const char *text) {
    struct strings words = {0};
    for (struct bytes rest = bytes_of(text); rest.data; rest = bytes_after(rest, " "))
        strings_add(arena, &words, arena_copy(arena, bytes_until(rest, " ")));
    return words;
}

static void check(const struct row *row, size_t list_offset) {
    struct arena arena = {0};
    struct input_owners owners = {0};
    struct strings files = split(&arena, row->harnesses), lists = {0};
    for (size_t i = 0; i < files.count; i++)
        *LIST_PUSH(&arena, &owners) =
            (struct input_owner){path_stem(&arena, files.items[i]), files.items[i]};
    strings_extend(&arena, &files, split(&arena, row->files));
    input_owners_assign(&arena, files, owners);
    for (size_t i = 0; i < owners.count; i++) {
        struct strings list;
        memcpy(&list, (const char *)&owners.items[i] + list_offset, sizeof list);
        strings_add(&arena, &lists, list.count ? strings_join(&arena, list, " ") : "-");
    }
    const char *actual = strings_join(&arena, lists, " | ");
    if (strcmp(actual, row->expected) != 0)
        fail_msg("%s with %s: got %s", row->harnesses, row->files, actual);
    arena_release(&arena);
}

TEST(a_corpus_goes_to_the_harness_that_it_names) {
    static const char *const folders[] = {
        "fuzz/xpath_corpus",       "fuzz/fuzz_xpath_seed_corpus", "fuzz/corpus/xpath",
        "fuzz/corpora/fuzz_xpath", "fuzz/fuzz_xpath.in",          "fuzz/xpath-crashes",
        "fuzz/CORPUS_XPATH",       "fuzz/xpath/corpus",           "fuzz/xpath",
        "fuzz/seeds/XPathFuzzer",  "tests/data_fuzz_xpath",       "tests/data/test_fuzz_xpath",
        "corpus/xpath/deep/er",    "fuzz/testdata/xpath",         "fuzz/corpus/v2/xpath"};
    for (size_t i = 0; i < LENGTH(folders); i++) {
        struct arena arena = {0};
        const char *file = arena_printf(&arena, "%s/1", folders[i]);
        check(&(struct row){"fuzz/fuzz_xpath.c fuzz/fuzz_xpath_eval.c", file,
                            arena_printf(&arena, "%s | -", file)},
              offsetof(struct input_owner, seeds));
        arena_release(&arena);
    }
}

TEST(seeds) {
    static const struct row rows[] = {
        {"fuzz/a.c", "fuzz/corpus/1 fuzz/corpus/README.md", "fuzz/corpus/1"},
        {"fuzz/a.c", "fuzz/inputs/tcp/1 corpus/2", "fuzz/inputs/tcp/1 corpus/2"},
        {"test/a-fuzz.c", "test/afl_test_cases/1 test/data/2", "test/afl_test_cases/1"},
        {"src/a_fuzzer.c", "fuzzing/corpus/1", "fuzzing/corpus/1"},
        {"tests/fuzz.c", "tests/corpus-commands/1", "tests/corpus-commands/1"},
        {"fuzz/a.c fuzz/b.c", "fuzz/corpus/1", "fuzz/corpus/1 | fuzz/corpus/1"},
        {"fuzz/png_read.c fuzz/gif.c", "fuzz/corpus/png/1", "fuzz/corpus/png/1 | -"},
        {"fuzz/input.c fuzz/data.c", "fuzz/corpus/input/1", "fuzz/corpus/input/1 | -"},
        {"fuzz/a.c fuzz/b.c", "fuzz/corpus/a.bin", "fuzz/corpus/a.bin | -"},
        {"fuzz/a.c fuzz/b.c", "fuzz/corpus/a/1 fuzz/corpus/common/2",
         "fuzz/corpus/a/1 fuzz/corpus/common/2 | fuzz/corpus/common/2"},
        /* Another harness's. */
        {"fuzz/a.c", "fuzz/b_corpus/1 fuzz/corpus/b_fuzzer/2", "-"},
        {"fuzz/a.c", "fuzz/corpus/a/1 fuzz/corpus/gone/2", "fuzz/corpus/a/1"},
        {"fuzz/a.c fuzz/b.c", "fuzz/corpus/1 fuzz/b_corpus/2", "fuzz/corpus/1 | fuzz/b_corpus/2"},
        {"fuzz/a/main.c fuzz/b/main.c", "fuzz/a/in/1", "fuzz/a/in/1 | -"},
        {"x/fuzz/a.c y/fuzz/a.c", "y/fuzz/a_corpus/1", "- | y/fuzz/a_corpus/1"},
        {"fuzz/a.c", "third_party/z/fuzz/corpus/1 vendor/z/fuzz/a_corpus/2", "-"},
        {"fuzz/a.c lib/z/fuzz/b.c", "lib/z/fuzz/corpus/1", "- | lib/z/fuzz/corpus/1"},
        /* No inputs. */
        {"fuzz/a.c", "src/seed/seed.c src/seed/table.txt db/seeds/users.sql", "-"},
        {"fuzz/a.c", "src/input/keys.txt src/a/notes.txt src/fuzzy/data/1", "-"},
        {"fuzz/a.c", "fuzz/a/helper.c fuzz/a/notes.txt fuzz/out/default/crashes/1", "-"},
        {"fuzz/a.c", "fuzz/corpus/1 fuzz/corpus/make.py fuzz/corpus/x.c fuzz/corpus/Makefile",
         "fuzz/corpus/1"},
        {"fuzz/a.c", "fuzz/corpus/a_seed_corpus.zip fuzz/corpus/1.zip", "fuzz/corpus/1.zip"},
        /* The inputs of a compiler. */
        {"fuzz/a.c", "fuzz/corpus/1.c fuzz/corpus/2.c fuzz/corpus/3.c",
         "fuzz/corpus/1.c fuzz/corpus/2.c fuzz/corpus/3.c"},
        {"fuzz/a.c", "fuzz/seeds/make.py", "fuzz/seeds/make.py"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        check(&rows[i], offsetof(struct input_owner, seeds));
}

TEST(dictionaries) {
    static const struct row rows[] = {
        {"fuzz/a_fuzzer.c fuzz/b.c", "fuzz/a.dict", "fuzz/a.dict | -"},
        {"fuzz/a.c fuzz/b.c", "fuzz/dicts/a.txt fuzz/dicts/b.txt",
         "fuzz/dicts/a.txt | fuzz/dicts/b.txt"},
        {"fuzz/a.c fuzz/b.c", "fuzz/fuzz.dict fuzz/b.dict",
         "fuzz/fuzz.dict | fuzz/b.dict fuzz/fuzz.dict"},
        {"t/png_read.c t/png_write.c t/gif.c", "t/png.dict", "t/png.dict | t/png.dict | -"},
        {"fuzz/a.c fuzz/b.c", "fuzz/a/tokens.dict", "fuzz/a/tokens.dict | -"},
        {"fuzz/read.c", "fuzz/json.dict", "fuzz/json.dict"},
        {"test/a-fuzz.c", "test/fuzzing_dictionary", "test/fuzzing_dictionary"},
        {"fuzz/read.c", "fuzz/json.dict fuzz/xml.dict", "-"},
        {"fuzz/read.c", "fuzz/write_fuzzer.dict", "-"},
        {"fuzz/a.c", "doc/spelling.dict src/dict.c vendor/z/fuzz/a.dict", "-"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        check(&rows[i], offsetof(struct input_owner, dictionaries));
}

TEST(archives) {
    check(&(struct row){"fuzz/a.c fuzz/b.c", "fuzz/a_seed_corpus.zip fuzz/b.zip",
                        "fuzz/a_seed_corpus.zip | -"},
          offsetof(struct input_owner, archives));
}

RUN(cmocka_unit_test(a_corpus_goes_to_the_harness_that_it_names), cmocka_unit_test(seeds),
    cmocka_unit_test(dictionaries), cmocka_unit_test(archives))
