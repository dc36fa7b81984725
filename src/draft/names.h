/* The words of an identifier or a path: XML_ParserCreate has xml, parser and create. */
#pragma once

#include "base/memory.h"

/* In lower case. */
struct strings name_words(struct arena *arena, const char *name);
/* A letter that stands alone stays with the word that it touches: WebPDecode gives webp_decode. */
const char *name_in_snake_case(struct arena *arena, const char *name);

/* The position, from 1, of the first of `choices` that is a word of the name; 0 if none is. Spaces
 * part the choices, and one that ends in * is the start of a word. */
size_t name_has(const char *name, const char *choices);

/* Whether a function of that name is likely to read a format. */
bool name_reads(const char *name);
/* Whether a function of that name sets a limit on memory or size. */
bool name_sets_limit(const char *name);
/* Whether a type of that name tells how a call went. */
bool name_is_status(const char *name);
