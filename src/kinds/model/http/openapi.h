/* An OpenAPI 3.0 or 3.1 file: its operations, and what its `$ref`s lead to. Only files are read. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "kinds/model/player/value.h"

struct operation {
    const char *name; /* "POST /tasks/{id}/close" */
    const char *method, *path;
    const struct value *definition;
    const struct value *parameters; /* a list, with those of its path and without `$ref`s */
};

struct openapi {
    struct arena arena;
    const struct value *root;
    struct map targets;    /* from the text of a `$ref` to what it stands for */
    struct map by_shape;   /* from a name without those of its placeholders to an operation */
    struct strings remote; /* the `$ref`s that are not followed, and so allow any value */
    struct {
        struct operation *items;
        size_t count, capacity;
    } operations;
};

/* `api` is zeroed before, and released afterwards also if this fails. */
MUST_USE bool openapi_read(struct openapi *api, const char *path, struct error *error);
void openapi_release(struct openapi *api);

/* What the `$ref` of `value` stands for; NULL if it has none. */
const struct value *openapi_target(const struct openapi *api, const struct value *value);
/* `value`, or the end of its chain of `$ref`s. NULL stays NULL. */
const struct value *openapi_follow(const struct openapi *api, const struct value *value);

/* The names of the placeholders do not count. NULL if the file lacks it. */
const struct operation *openapi_operation(const struct openapi *api, struct bytes name);
/* The response for a status, by its number, its range or `default`; NULL if there is none. */
const struct value *openapi_response(const struct openapi *api, const struct operation *operation,
                                     int status);
/* The entry of a request body's or a response's `content` for a media type; NULL if there is none.
 */
const struct value *openapi_content(const struct value *holder, struct bytes media_type);

bool media_type_is_json(struct bytes media_type);
/* The names of the placeholders of a path, in their order. */
struct strings path_placeholders(struct arena *arena, struct bytes path);
/* The path with `{}` for each placeholder. */
const char *path_shape(struct arena *arena, struct bytes path);
/* Whether the key of the object is true. */
bool value_flag(const struct value *object, const char *key);
/* The text of a scalar with a NUL behind it; empty for anything else. */
const char *value_chars(struct arena *arena, const struct value *value);
/* `value` if it is a list or an object, and else an empty list. */
const struct value *value_items(const struct value *value);
