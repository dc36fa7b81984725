/* Whether an earlier product still holds, because only sources that had no say in it were edited.
 */
#pragma once

#include "build/cache.h"

/* A file in a product that can outlast an edit. It lists those sources. */
#define PRODUCT_LEAVES ".leaves"

/* `listing` has a line for each file of the project: its digest, mode, size, time and path. */
MUST_USE bool edits_note(struct arena *arena, const struct cache_slot *slot, struct bytes listing,
                         struct error *error);

/* The slot's latest product, or NULL if it does not hold. Sets `edited` if it does. */
const char *edits_look_back(struct cache *cache, struct cache_slot slot, struct bytes listing,
                            struct strings *edited);
