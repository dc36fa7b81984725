/* Reads and writes JSON, strictly by RFC 8259. */
#pragma once

#include "kinds/model/player/value.h"

/* The result points into `text`. NULL, and `why`, if that is not one JSON value. */
const struct value *value_parse(struct arena *arena, struct bytes text, const char **why);
/* On one line, in ASCII. */
void value_write(struct buffer *out, const struct value *value);
/* Likewise, cut off after `most` bytes. */
const char *value_print(struct arena *arena, const struct value *value, size_t most);
