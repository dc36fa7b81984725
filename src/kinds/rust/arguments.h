/* The arguments with which a harness can call a Rust function. */
#pragma once

#include "kinds/rust/outline.h"

struct rust_arguments {
    const char *list; /* in terms of `data` and `text`; NULL if one of them cannot be made */
    size_t inputs, guesses;
    bool uses_text, takes_self;
    const char *result; /* its type, without spaces or lifetimes */
};

struct rust_arguments rust_arguments_for(struct arena *arena, const struct rust_function *function);
