#include "base/fields.h"

#include "base/text.h"

#include <math.h>

/* The layout that all lists share. */
struct any_list {
    char *items;
    size_t count, capacity;
};

static json_t *unsigned_value(const struct field *field, unsigned value) {
    if (field->names)
        return field->names[value] && *field->names[value] ? json_string(field->names[value])
                                                           : NULL;
    if (!field->bit_names)
        return json_integer(value);
    json_t *names = json_array();
    for (size_t i = 0; field->bit_names[i]; i++)
        if (value >> i & 1)
            json_push_text(names, field->bit_names[i]);
    return names;
}

static json_t *nested_value(const struct field *field, const void *member) {
    if (field->pointee_size)
        member = *(const void *const *)member;
    if (!field->item_size)
        return member ? fields_write(json_object(), field->fields, member) : NULL;
    struct any_list list;
    json_t *array = json_array();
    memcpy(&list, member, sizeof list);
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(
            array, fields_write(json_object(), field->fields, list.items + i * field->item_size));
    return array;
}

static void put_field(json_t *object, const struct field *field, const void *member) {
    const char *key = field->key;
    if (!*key)
        fields_write(object, field->fields, member);
    else if (field->write)
        json_object_set_new(object, key, field->write(member));
    else if (field->type == FIELD_TEXT)
        json_put_text(object, key, *(const char *const *)member);
    else if (field->type == FIELD_TEXTS)
        json_object_set_new(object, key, json_from_strings(*(const struct strings *)member));
    else if (field->type == FIELD_COUNT)
        json_put_count(object, key, *(const uint64_t *)member);
    else if (field->type == FIELD_UNSIGNED)
        json_object_set_new(object, key, unsigned_value(field, *(const unsigned *)member));
    else if (field->type == FIELD_REAL && field->exact)
        json_object_set_new(object, key, json_real(*(const double *)member));
    else if (field->type == FIELD_REAL)
        json_put_real(object, key, *(const double *)member);
    else if (field->type == FIELD_FLAG)
        json_object_set_new(object, key, json_boolean(*(const bool *)member));
    else
        json_object_set_new(object, key, nested_value(field, member));
}

static bool is_empty(const json_t *value) {
    return !json_is_true(value) && !json_is_string(value) && json_number_value(value) == 0 &&
           !json_array_size(value) && !json_object_size(value);
}

json_t *fields_write(json_t *object, const struct field *fields, const void *record) {
    static const char zero[sizeof(uint64_t)];
    const char *base = record;
    for (const struct field *field = fields; field->key; field++) {
        if (field->when_size && memcmp(base + field->when_offset, zero, field->when_size) == 0)
            continue;
        put_field(object, field, base + field->offset);
        if (!field->always && !field->exact && !field->when_size &&
            is_empty(json_object_get(object, field->key)))
            json_object_del(object, field->key);
    }
    return object;
}

static int index_of(const json_t *name, const char *const *names) {
    return json_is_string(name) ? text_index(json_string_value(name), names) : -1;
}

static unsigned read_unsigned(const struct field *field, const json_t *value) {
    if (field->names)
        return index_of(value, field->names) < 0 ? field->otherwise
                                                 : (unsigned)index_of(value, field->names);
    if (!field->bit_names)
        return (unsigned)json_integer_value(value);
    unsigned mask = 0;
    const json_t *name;
    JSON_EACH(name, value) {
        int bit = index_of(name, field->bit_names);
        mask |= bit < 0 ? 0 : 1U << bit;
    }
    return mask;
}

static void read_nested(struct arena *arena, const struct field *field, const json_t *value,
                        void *member) {
    if (field->pointee_size) {
        void *pointee = json_is_object(value) ? arena_take(arena, field->pointee_size) : NULL;
        if (pointee)
            fields_read(arena, value, field->fields, pointee);
        *(void **)member = pointee;
        return;
    }
    if (!field->item_size) {
        fields_read(arena, value, field->fields, member);
        return;
    }
    struct any_list list = {0};
    const json_t *item;
    JSON_EACH(item, value) {
        list.items = list_grow(arena, list.items, list.count, &list.capacity, field->item_size);
        fields_read(arena, item, field->fields, list.items + list.count++ * field->item_size);
    }
    memcpy(member, &list, sizeof list);
}

static void read_field(struct arena *arena, const struct field *field, const json_t *value,
                       void *member) {
    if (field->write) {
        if (field->read && value)
            field->read(arena, value, member);
    } else if (field->type == FIELD_TEXT) {
        *(const char **)member = json_is_string(value) || !field->always
                                     ? arena_text(arena, json_string_value(value))
                                     : "";
    } else if (field->type == FIELD_TEXTS) {
        *(struct strings *)member = json_strings(arena, value);
    } else if (field->type == FIELD_COUNT) {
        *(uint64_t *)member = (uint64_t)json_integer_value(value);
    } else if (field->type == FIELD_UNSIGNED) {
        *(unsigned *)member = read_unsigned(field, value);
    } else if (field->type == FIELD_REAL) {
        *(double *)member = field->exact && !json_is_number(value) ? NAN : json_number_value(value);
    } else if (field->type == FIELD_FLAG) {
        *(bool *)member = json_is_true(value);
    } else {
        read_nested(arena, field, value, member);
    }
}

void fields_read(struct arena *arena, const json_t *object, const struct field *fields,
                 void *record) {
    char *base = record;
    for (const struct field *field = fields; field->key; field++) {
        const json_t *value = *field->key ? json_object_get(object, field->key) : object;
        if (value && field->when_size == sizeof(bool))
            *(bool *)(base + field->when_offset) = true;
        read_field(arena, field, value, base + field->offset);
    }
}
