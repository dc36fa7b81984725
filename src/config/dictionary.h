/* Dictionaries in the format of libFuzzer and AFL++. */
#pragma once

#include "base/error.h"

enum { DICTIONARY_MAX_BYTES = 1 << 20, DICTIONARY_MAX_WORDS = 1 << 14 };

struct dictionary {
    struct bytes *items;
    size_t count, capacity;
};

MUST_USE bool dictionary_parse(struct arena *arena, const char *path, struct bytes text,
                               struct dictionary *dictionary, struct error *error);
