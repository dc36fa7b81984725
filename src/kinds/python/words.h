/* The names in Python source, and what they show of it. Nothing is run. */
#pragma once

#include "base/memory.h"

struct python_words {
    struct python_word {
        struct bytes text;  /* a name, or a string that holds only a name */
        struct bytes owner; /* the outermost function around it; no data if there is none */
        bool is_defined;    /* it follows `def` or `class` */
        bool is_imported;   /* it is in an import statement */
    } *items;
    size_t count, capacity;
};

/* Comments and other strings are left out. */
struct python_words python_words_read(struct arena *arena, struct bytes source);

/* Whether the name is used anywhere but where it is defined. */
bool python_words_use(struct python_words words, struct bytes name);

enum atheris_use {
    ATHERIS_UNUSED,
    ATHERIS_STARTED, /* running the file starts fuzzing */
    ATHERIS_OFFERED, /* a function does that, which the file leaves to others to call */
};

/* For ATHERIS_OFFERED, it sets `function`. */
enum atheris_use python_atheris_use(struct python_words words, struct bytes *function);
