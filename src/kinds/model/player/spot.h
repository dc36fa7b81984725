/* The places that a document offers to a patch, by kind. */
#pragma once

#include "kinds/model/player/generate.h"
#include "kinds/model/player/pointer.h"

struct spot {
    struct pointer pointer;
    const struct value *parent; /* NULL at the root */
    const struct value *value;  /* NULL where nothing is yet */
    struct bytes key;
};

enum spot_kind {
    /* Something is there. */
    SPOT_MEMBER,
    SPOT_EMPTY_KEY,
    SPOT_ESCAPED_KEY,
    SPOT_INDEX_AS_KEY,
    SPOT_FIRST_ITEM,
    SPOT_LAST_ITEM,
    /* Something can be added there. */
    SPOT_NEW_KEY,
    SPOT_NEW_EMPTY_KEY,
    SPOT_NEW_ESCAPED_KEY,
    SPOT_NEW_INDEX_AS_KEY,
    SPOT_END_BY_INDEX,
    SPOT_END_BY_DASH,
    SPOT_IN_EMPTY_LIST,
    /* No operation is sure to be accepted there. */
    SPOT_PAST_END,
    SPOT_MISSING_PARENT,
    SPOT_ROOT,
    SPOT_IN_SCALAR,
    SPOT_IN_STRING,
    /* Likewise, for the way that the pointer is written. */
    SPOT_BELOW_DASH,
    SPOT_KEY_IN_LIST,
    SPOT_EMPTY_IN_LIST,
    SPOT_LEADING_ZERO,
    SPOT_NEAR_NUMBER,
    SPOT_HUGE_INDEX,
    SPOT_LENGTH,
    SPOT_BUILT_IN_NAME,
    SPOT_BAD_ESCAPE,
    SPOT_NO_SLASH,
    SPOT_KINDS
};

/* A bit for each kind that the document has a place of. */
uint32_t spots_offered(const struct value *document);
/* The kind has to be on offer. */
struct spot spot_of_kind(struct draw draw, const struct value *document, enum spot_kind kind);
/* The root only if there is nothing else. */
struct spot spot_existing(struct draw draw, const struct value *document);
struct spot spot_new(struct draw draw, const struct value *document);
/* Puts an odd token anywhere into its pointer. */
void spot_spoil(struct draw draw, struct spot *spot);
/* The document with `item` at the spot; or without what is there, if that is NULL. */
const struct value *spot_put(struct arena *arena, const struct value *document,
                             const struct spot *spot, const struct value *item);
