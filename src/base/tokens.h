/* The forges' tokens, which no process that we start may see. */
#ifndef FUZZGATE_BASE_TOKENS_H
#define FUZZGATE_BASE_TOKENS_H

#include "base/memory.h"

struct tokens {
    const char *github, *gitlab; /* NULL where there is none */
};

/* Takes them, and every other variable that holds one, out of our environment and its image in
 * /proc. Call before any process is started. */
struct tokens tokens_take(struct arena *arena);

/* Likewise for one variable. NULL if it is not set. */
const char *token_take(struct arena *arena, const char *name);

#endif
