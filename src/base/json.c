#include "base/json.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>

json_t *json_from_bytes(struct bytes bytes) {
    SCOPED(buffer) text = {0};
    while (bytes.size) {
        size_t size = bytes.data[0] ? utf8_size(bytes) : 0;
        if (size)
            buffer_add(&text, (struct bytes){bytes.data, size});
        else
            buffer_printf(&text, "\\x%02x", (unsigned char)bytes.data[size++]);
        bytes = (struct bytes){bytes.data + size, bytes.size - size};
    }
    return json_string_nocheck(buffer_text(&text));
}

json_t *json_from_strings(struct strings list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_push_text(array, list.items[i]);
    return array;
}

void json_put_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_from_bytes(bytes_of(text)));
}

json_t *json_put_array(json_t *object, const char *key) {
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

void json_put_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key,
                        json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count));
}

void json_put_real(json_t *object, const char *key, double value) {
    bool sane = value >= 0 && value < 1e12;
    json_object_set_new(object, key,
                        json_real(sane ? (double)(int64_t)(value * 1000 + 0.5) / 1000 : 0));
}

void json_push_text(json_t *array, const char *text) {
    json_array_append_new(array, json_from_bytes(bytes_of(text)));
}

const char *json_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return or_empty(text);
}

uint64_t json_count(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

bool json_text_is(const json_t *object, const char *key, const char *text) {
    return strcmp(json_text(object, key), text) == 0;
}

void json_write(struct buffer *out, const json_t *value) {
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY);
    escape_service_messages(out, bytes_of(text ? text : "null"), "\\u0023");
    buffer_add_text(out, "\n");
    free(text);
}

json_t *json_read_file(const char *path) {
    enum { MAX_BYTES = 1 << 28 };
    SCOPED(arena) arena = {0};
    struct bytes text = file_contents(&arena, path, MAX_BYTES);
    json_auto_t *value = json_loadb(text.data, text.size, 0, NULL);
    return json_is_object(value) ? json_incref(value) : NULL;
}

bool json_save(const char *path, const json_t *value, struct error *error) {
    SCOPED(buffer) text = {0};
    json_write(&text, value);
    return file_replace_lazily(path, buffer_view(&text), error);
}

bool json_is_texts(const json_t *array) {
    const json_t *item;
    JSON_EACH(item, array)
        if (!json_is_string(item))
            return false;
    return !array || json_is_array(array);
}

struct strings json_strings(struct arena *arena, const json_t *array) {
    struct strings list = {0};
    const json_t *item;
    JSON_EACH(item, array)
        if (json_is_string(item))
            strings_add(arena, &list, arena_text(arena, json_string_value(item)));
    return list;
}
