/* Splits the text of a language with C's comments into tokens, for finding its harnesses. */
#pragma once

#include "base/memory.h"

/* Takes a name with its dots, a literal or a punctuation mark off `rest`; nothing at the end. */
struct bytes token_next(struct bytes *rest);

/* It may be in backquotes. */
bool token_is_name(struct bytes token);

static inline bool token_is(struct bytes token, const char *text) {
    return bytes_equal(token, bytes_of(text));
}
