/* Tells the code of a Go source file from its comments and literals. */
#pragma once

#include "base/memory.h"

/* Takes a comment, a literal with its quotes, or else one byte. `rest` is not empty. */
struct bytes go_token_take(struct bytes *rest);

/* The source without its comments and literals. What is in parentheses stands on one line, without
 * a comma at its end. */
struct bytes go_code_of(struct arena *arena, struct bytes source);
