/* Dictionaries. */
#include "checks.h"

#include "config/dictionary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct dictionary words = {0};
    struct error error = {0};
    bool ok = dictionary_parse(&arena, "words.dict", INPUT, &words, &error);
    FUZZGATE_CHECK("refusal", is_explained(ok, &error));
    size_t total = 0;
    for (size_t i = 0; ok && i < words.count; i++)
        total += words.items[i].size;
    FUZZGATE_CHECK("words-come-from-the-file", total <= size);
    arena_release(&arena);
    return 0;
}
