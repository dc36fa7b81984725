/* JSON that loses nothing. A number keeps its digits, and a string may hold NUL or half of a
 * surrogate pair, which jansson refuses. A value is not changed once it has been made. */
#pragma once

#include "base/memory.h"

enum { VALUE_MAX_DEPTH = 256 };

enum value_type { VALUE_NULL, VALUE_BOOLEAN, VALUE_NUMBER, VALUE_STRING, VALUE_LIST, VALUE_OBJECT };

struct value {
    enum value_type type;
    struct bytes text; /* a string's contents; any other scalar as it is written */
    struct field {
        struct bytes key; /* empty in a list */
        const struct value *value;
    } *items;
    size_t count, capacity;
};

extern const struct value value_null, value_true, value_false, value_zero, value_empty_string,
    value_empty_list, value_empty_object;

/* NULL stands for a value that is absent, wherever one is only looked at. */
static inline bool value_is(const struct value *value, enum value_type type) {
    return value && value->type == type;
}

static inline bool value_is_container(const struct value *value) {
    return value && value->type >= VALUE_LIST;
}

/* These two borrow their text. A NULL string gives NULL. */
const struct value *value_scalar(struct arena *arena, enum value_type type, struct bytes text);
const struct value *value_string(struct arena *arena, const char *text);
const struct value *value_integer(struct arena *arena, int64_t number);
/* In the fewest digits that read back as `number`, which is finite. */
const struct value *value_real(struct arena *arena, double number);
const struct value *value_copy(struct arena *arena, const struct value *value);

/* For a container that is being made. `value_put` leaves out what is NULL. */
struct value *value_new(struct arena *arena, enum value_type type);
void value_add(struct arena *arena, struct value *container, struct bytes key,
               const struct value *item);
void value_put(struct arena *arena, struct value *container, const char *key,
               const struct value *item);
/* An object with these members, each with a value or a borrowed text. One with neither is left out.
 */
struct member {
    const char *key;
    const struct value *value;
    const char *text;
};
struct value *value_object(struct arena *arena, const struct member *members);
#define OBJECT(arena, ...) value_object(arena, (const struct member[]){__VA_ARGS__, {0}})
void value_sort(struct value *object);

/* Copies of a container: with another item at `index`, or without one if that is NULL; with one
 * more before `index`; with `key` set. */
const struct value *value_with(struct arena *arena, const struct value *container, size_t index,
                               const struct value *item);
const struct value *value_with_more(struct arena *arena, const struct value *container,
                                    size_t index, struct field field);
const struct value *value_with_key(struct arena *arena, const struct value *object,
                                   struct bytes key, const struct value *item);

/* SIZE_MAX, or NULL, if it is no object or lacks the key. */
size_t value_index(const struct value *object, struct bytes key);
const struct value *value_find(const struct value *object, struct bytes key);
const struct value *value_get(const struct value *object, const char *key);
bool value_says(const struct value *value, const char *text);
/* Whether a list has an item, or a string. */
bool list_has(const struct value *list, const struct value *item);
bool value_lists(const struct value *list, struct bytes text);
/* Itself and all that is under it. */
size_t value_nodes(const struct value *value);

/* Values that are written alike have the same hash. */
uint64_t value_hash(const struct value *value);
uint64_t text_hash(struct bytes text);

bool value_equal(const struct value *a, const struct value *b);
/* Written without a point or an exponent. */
bool number_is_integer(struct bytes text);
double number_value(struct bytes text);
/* 1 equals 1.0. Integers are exact at any size; other numbers are doubles, and may differ by
 * `tolerance`, which is relative for those above 1. */
bool numbers_equal(struct bytes a, struct bytes b, double tolerance);
