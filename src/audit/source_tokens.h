/* Splits source text into names and punctuation, and pairs its brackets. */
#pragma once

#include "base/memory.h"

struct definitions {
    struct definition {
        const char *name;
        uint64_t line, first, last; /* that of the name, and those to show */
        bool holds_code;            /* a function, a macro or a table, which can lead to others */
    } *items;
    size_t count, capacity;
};

/* Every name outside comments and strings, in order. */
struct mentions {
    struct mention {
        struct bytes name;
        uint64_t line;
    } *items;
    size_t count, capacity;
};

struct token {
    struct bytes text;
    uint64_t line;
    size_t indent;          /* of its line */
    size_t partner, parent; /* the bracket that closes it, and the one that is open; 0 for none */
    bool is_name;
};

/* The first is empty, and empty ones follow the last. */
struct source_tokens {
    struct token *items;
    size_t count, capacity;
};

/* Comments and the preprocessor's lines give no tokens. */
struct source_tokens source_tokens_read(struct arena *arena, struct bytes text,
                                        struct definitions *macros, struct mentions *mentions);
