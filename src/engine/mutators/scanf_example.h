/* The compares inside scanf cannot be traced, so a format is turned into a text that it accepts. */
#pragma once

#include "engine/basics.h"

enum { EXAMPLE_MAX_BYTES = 64 };

struct scanf_example {
    uint8_t text[EXAMPLE_MAX_BYTES]; /* the start of a longer one */
    size_t size;
    int assigned; /* what scanf returns when the whole format matches */
};

/* The size is 0 if this is no format of scanf. It calls nothing that the engine wraps. */
struct scanf_example scanf_example_of(struct span format);
