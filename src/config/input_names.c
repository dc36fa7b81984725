#include "config/input_names.h"

#include "base/text.h"

#include <ctype.h>

static const struct {
    enum name_mark mark;
    const char *const *words;
} marking_words[] = {
    {MARK_FUZZING, (const char *const[]){"fuzz", "fuzzer", "fuzzers", "fuzzing", "libfuzzer",
                                         "libfuzz", "ossfuzz", "clusterfuzzlite", "honggfuzz",
                                         "afl", "harness", "harnesses", NULL}},
    {MARK_CORPUS,
     (const char *const[]){"corpus", "corpora", "corpuses", "seed", "seeds", "seedcorpus", NULL}},
    {MARK_SAMPLES,
     (const char *const[]){"in", "input", "inputs", "testcase", "testcases", "cases", "data",
                           "testdata", "sample", "samples", "crash", "crashes", "leaks", "crashers",
                           "repro", "regression", "regressions", NULL}},
    {MARK_DICTIONARY, (const char *const[]){"dict", "dicts", "dictionary", "dictionaries", NULL}},
};

/* These tell no harness from another. */
static const char *const filler[] = {"test", "tests", "target", "targets", "main", "oss", NULL};
/* These stand beside a mark, as in "initial_corpus", and name no harness there. */
static const char *const qualifiers[] = {"dir", "files",     "static", "initial",
                                         "min", "minimized", "common", "shared",
                                         "all", "default",   NULL};

static unsigned mark_of(const char *word) {
    for (size_t i = 0; i < LENGTH(marking_words); i++)
        if (text_index(word, marking_words[i].words) >= 0)
            return marking_words[i].mark;
    return 0;
}

static bool describes_place(const char *word) {
    return mark_of(word) || text_index(word, qualifiers) >= 0;
}

static void add_word(struct arena *arena, struct input_name *name, const char *word) {
    static const char *const affixes[] = {"fuzzing", "fuzzer", "fuzz"};
    unsigned mark = mark_of(word);
    name->marks |= mark;
    if (!*word || mark == MARK_FUZZING || text_index(word, filler) >= 0)
        return;
    for (size_t i = 0; i < LENGTH(affixes) && !text_starts(word, "fuzzy"); i++) {
        size_t size = strlen(affixes[i]);
        bool starts = text_starts(word, affixes[i]);
        if (!starts && !text_ends(word, affixes[i]))
            continue;
        name->marks |= MARK_FUZZING;
        struct bytes rest = {starts ? word + size : word, strlen(word) - size};
        add_word(arena, name, arena_copy(arena, rest));
        return;
    }
    strings_add(arena, &name->words, word);
}

static bool is_in_word(unsigned char character) {
    return isalnum(character) || character >= 0x80;
}

static bool starts_word(unsigned char before, unsigned char character) {
    return (islower(before) && isupper(character)) || !isdigit(before) != !isdigit(character);
}

struct input_name input_name_read(struct arena *arena, const char *text) {
    struct input_name name = {0};
    struct strings subject = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t size = 0;
        while (is_in_word(at[size]) && !(size && starts_word(at[size - 1], at[size])))
            size++;
        char *word = arena_take(arena, size + 1);
        for (size_t i = 0; i < size; i++)
            word[i] = (char)tolower(at[i]);
        add_word(arena, &name, word);
        at += size ? size : 1;
    }
    for (size_t i = 0; i < name.words.count; i++)
        if (!describes_place(name.words.items[i]))
            strings_add(arena, &subject, name.words.items[i]);
    name.whole = strings_join(arena, name.words, "");
    name.subject = strings_join(arena, subject, "");
    return name;
}

/* The index after the words from `first` on that spell `text`, or 0. Words are compared joined,
 * because one name may be written "XPath" and "xpath". */
static size_t end_of_spelling(struct strings words, size_t first, const char *text) {
    for (size_t i = first; i < words.count && text_starts(text, words.items[i]); i++) {
        text += strlen(words.items[i]);
        if (!*text)
            return i + 1;
    }
    return 0;
}

bool input_name_is_for(const struct input_name *place, const struct input_name *harness) {
    struct strings words = place->words;
    for (size_t first = 0; first < words.count; first++) {
        size_t end = end_of_spelling(words, first, harness->whole);
        while (end && end < words.count && describes_place(words.items[end]))
            end++;
        if (end == words.count)
            return true;
        if (!describes_place(words.items[first]))
            break;
    }
    return false;
}

bool input_name_is_part_of(const struct input_name *place, const struct input_name *harness) {
    for (size_t first = 0; first < harness->words.count; first++)
        if (end_of_spelling(harness->words, first, place->subject))
            return true;
    return false;
}
