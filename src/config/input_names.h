/* Reads the name of a harness, a folder or a file for what it says about fuzzing. */
#pragma once

#include "base/memory.h"

/* What a word of a name can say. The last three mark a place that holds inputs. */
enum name_mark {
    MARK_FUZZING = 1,    /* fuzz, fuzzer, afl, harness */
    MARK_CORPUS = 2,     /* corpus, seeds: enough by itself */
    MARK_SAMPLES = 4,    /* inputs, testcases, crashes: common outside fuzzing too */
    MARK_DICTIONARY = 8, /* dict, dictionary */
};

struct input_name {
    struct strings words; /* in lower case, without those that any harness may have, as "fuzzer" */
    const char *whole;    /* the words, joined */
    const char *subject;  /* the same without the marks of a place; empty for "seed_corpus" */
    unsigned marks;
};

/* Words end at punctuation, before capitals and digits, and around "fuzz". */
struct input_name input_name_read(struct arena *arena, const char *text);

/* Whether `place` is the name of `harness` with nothing around it but marks, as "parse_corpus" is
 * for "fuzz_parse". */
bool input_name_is_for(const struct input_name *place, const struct input_name *harness);

/* Whether the subject of `place` is a run of the words of `harness`, as "png.dict" is for
 * "png_read_fuzzer". */
bool input_name_is_part_of(const struct input_name *place, const struct input_name *harness);
