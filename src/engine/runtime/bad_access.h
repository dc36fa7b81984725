/* Lets an access that AddressSanitizer rejects take place, where it can do no lasting harm. */
#pragma once

#include "engine/basics.h"

struct bad_access {
    uint8_t *start; /* the first byte that is not addressable; NULL if all are */
    size_t size;    /* from there to the end of the access */
    bool is_write;
};

struct bad_access bad_access_find(const void *start, size_t size, bool is_write);

/* Differs between a heap overflow, a stack overflow, a use after free, and so on. */
uint8_t bad_access_kind(struct bad_access access);

/* False if it may reach another object, or if this input has gone too far out of bounds: later
 * reports would only be its effects. Otherwise it saves the bytes that a write overwrites. */
bool bad_access_allow(struct bad_access access);

/* Whether `address` is part of the last access that was allowed. It may not be mapped. */
bool bad_access_covers(const void *address);

/* How many bytes wait for `bad_access_undo`. */
extern size_t bad_access_saved;

/* Restores the allocator's metadata. Call before the allocator frees a block. */
void bad_access_undo(void);

/* Drops the saved bytes of a new block, whose metadata the allocator has just rewritten. */
void bad_access_forget(const volatile void *block, size_t size);

void bad_access_end_input(void);
