/* JSON pointers (RFC 6901) and patches (RFC 6902), and what is awkward about them. */
#pragma once

#include "kinds/model/player/value.h"

/* As written, with its escapes. The first token is what stands before the first slash: in a valid
 * pointer, nothing. */
struct pointer {
    struct bytes *items;
    size_t count, capacity;
};

struct pointer pointer_split(struct arena *arena, struct bytes text);
const struct value *pointer_join(struct arena *arena, struct pointer pointer);
/* Whether the path goes through the place, and on. */
bool pointer_leads_into(struct pointer path, struct pointer place);
struct bytes token_of_key(struct arena *arena, struct bytes key);
struct bytes token_of_index(struct arena *arena, size_t index);
/* SIZE_MAX unless it is a small index, written the usual way. */
size_t token_index(struct bytes token);
/* The place of the item that the token names; SIZE_MAX if there is none. */
size_t token_place(struct arena *arena, const struct value *container, struct bytes token);

/* From the most remarkable to the least. */
enum oddity {
    ODD_NO_SLASH,
    ODD_BAD_ESCAPE,
    ODD_PROTOTYPE,
    ODD_LENGTH,
    ODD_METHOD,
    ODD_HUGE_INDEX,
    ODD_LEADING_ZERO,
    ODD_NEAR_NUMBER,
    ODD_EMPTY,
    ODD_DASH,
    ODD_CHARACTER,
    ODD_NOTHING,
};

enum oddity token_oddity(struct pointer pointer, size_t index);

/* The keys of an operation that hold pointers. */
extern const char *const pointer_keys[2];

/* The place of the first argument that is a list of operations; SIZE_MAX if none is. */
size_t patch_place(const struct value *params);
/* One that has nothing remarkable, and that any object accepts. */
const struct value *patch_plain(struct arena *arena);
