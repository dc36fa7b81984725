/* What a source file defines and mentions, read from its brackets and keywords alone. It serves any
 * language with braces or indented blocks, and may miss what a macro defines. */
#pragma once

#include "audit/source_tokens.h"

struct outline {
    struct definitions definitions;
    struct mentions mentions;
};

/* The outline borrows `text`. */
struct outline outline_read(struct arena *arena, struct bytes text);
/* The innermost definition that holds code and has the line; NULL if there is none. */
const struct definition *outline_holder(const struct outline *outline, uint64_t line);
