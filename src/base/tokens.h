/* The forges' tokens, which no process that we start may see. */
#pragma once

#include "base/memory.h"

struct tokens {
    const char *github, *gitlab; /* NULL where there is none */
};

/* Takes them, and every other variable that holds one, out of our environment and its image in
 * /proc. Call before any process is started. */
struct tokens tokens_take(struct arena *arena);

/* Whether `tokens_take` takes the variable of that name. */
bool token_is_withheld(const char *name);

/* Takes one more variable in the same way. NULL if it is not set. */
const char *token_take(struct arena *arena, const char *name);
