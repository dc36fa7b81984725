/* Parses one line of a dictionary in the format of libFuzzer and AFL++. */
#pragma once

#include "engine/basics.h"

/* Unescapes the quoted token of `line`, which has no trailing space, into `out`. That may be the
 * line itself. On failure `*bad_escape` points to the escape, or is NULL if a quote is missing. */
bool dictionary_read_token(struct span line, uint8_t *out, size_t *size,
                           const uint8_t **bad_escape);
