/* The model's `headers`, which go with every request. In a value, {token} stands for that field of
 * the last reply that had one; until there is such a reply, the header is left out. */
#pragma once

#include "kinds/model/player/value.h"

/* The way to the first scalar under that key, or to the first that equals `wanted`: a list of keys
 * and indexes. Either may be NULL. Outer ones come first. NULL if there is none. */
const struct value *path_to(struct arena *arena, const struct value *root, const char *key,
                            const struct value *wanted);
const struct value *path_follow(const struct value *root, const struct value *path);

/* The fields that the headers need. `headers` may be NULL. */
struct strings headers_fields(struct arena *arena, const struct value *headers);
/* `params` with each header that it does not set itself. `fields` is an object, or NULL. */
const struct value *headers_add(struct arena *arena, const struct value *headers,
                                const struct value *fields, const struct value *params);
