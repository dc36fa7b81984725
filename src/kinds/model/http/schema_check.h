/* Checks a reply against its JSON Schema. */
#pragma once

#include "kinds/model/http/openapi.h"

struct violation {
    const char *place;  /* "items[].title"; empty for the whole value */
    const char *breach; /* "is null, not a string"; it has no part of the value in it */
    const struct value *value, *owner; /* the second: the nearest object around it with an id */
};

struct violations {
    struct violation *items;
    size_t count, capacity;
};

/* `oneOf` is read as `anyOf`, and a keyword that is not known allows any value. */
struct violations schema_check(struct arena *arena, const struct openapi *api,
                               const struct value *schema, const struct value *value);

/* Whether `type` names it, alone or in a list. */
bool schema_has_type(const struct value *schema, const char *type);
