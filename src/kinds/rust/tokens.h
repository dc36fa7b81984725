/* Splits Rust source into names, literals and single marks. */
#pragma once

#include "base/memory.h"

/* Takes the next token off the front of `*at`, a text that ends in a NUL. It is empty at the end.
 */
struct bytes rust_token_take(const char **at);

/* Takes the tokens up to the bracket that closes the one before, and returns all but that. */
struct strings rust_group_take(struct arena *arena, const char **at);

bool rust_is_name_byte(char byte);
