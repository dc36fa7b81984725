/* Reads text of an unknown language as tokens. A unit is a token, a quoted string, or a pair of
 * brackets with all that they hold. Nothing here needs the start of the text to be near. */
#pragma once

#include "engine/basics.h"

/* The class of any other token is its one byte. */
enum { CLASS_EDGE = 0, CLASS_WORD = 'a', CLASS_NUMBER = '0' };

struct range {
    size_t start, end;
};

/* Whether the bytes around `at` are mostly printable. */
bool is_text_near(struct span text, size_t at);

/* The start of the token that holds `at`, or of the quoted string. */
size_t token_start(struct span text, size_t at);

/* The end of the unit that starts at `at`, with the spaces before it. It is `at` at the end of the
 * text and before a closing bracket. */
size_t unit_end(struct span text, size_t at);

/* The classes of the nearest tokens on each side of `at`. Spaces do not count. */
uint8_t class_before(struct span text, size_t at);
uint8_t class_after(struct span text, size_t at);

/* Up to `units` units from `start`. A bracket that is never closed is the last. */
struct range units_from(struct span text, size_t start, size_t units);

/* The closing bracket for `byte`, or 0 if it opens nothing. */
uint8_t closer_of(uint8_t byte);

static inline bool is_printable(uint8_t byte) {
    return (byte >= ' ' && byte <= '~') || (byte >= '\t' && byte <= '\r');
}

static inline bool is_closer(uint8_t byte) {
    return byte == ')' || byte == ']' || byte == '}';
}

static inline bool is_quote(uint8_t byte) {
    return byte == '"' || byte == '\'';
}
