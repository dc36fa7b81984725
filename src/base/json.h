/* Conveniences over jansson. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* A string from any bytes: what is not UTF-8 is written as \xHH. */
json_t *json_from_bytes(struct bytes bytes);
json_t *json_from_strings(struct strings list);

/* Leaves the key out if `text` is NULL. */
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_count(json_t *object, const char *key, uint64_t count);
/* Rounded to thousandths. */
void json_put_real(json_t *object, const char *key, double value);
/* Puts an empty array under the key, and returns it. It stays the object's. */
json_t *json_put_array(json_t *object, const char *key);
void json_push_text(json_t *array, const char *text);

/* "" and 0 for what is missing. */
const char *json_text(const json_t *object, const char *key);
uint64_t json_count(const json_t *object, const char *key);
bool json_text_is(const json_t *object, const char *key, const char *text);

/* Indented, with a final newline. No CI service finds a message in it. */
void json_write(struct buffer *out, const json_t *value);

/* New; NULL if the file is missing, or is no JSON object. */
json_t *json_read_file(const char *path);
MUST_USE bool json_save(const char *path, const json_t *value, struct error *error);
/* Whether it is absent, or an array of strings. */
bool json_is_texts(const json_t *array);
/* Copies of the items that are strings. */
struct strings json_strings(struct arena *arena, const json_t *array);

#define JSON_EACH(item, array)                                                                     \
    for (size_t item##_index = 0; ((item) = json_array_get(array, item##_index)); item##_index++)
