#include "kinds/model/player/value.h"

#include "base/units.h"
#include "engine/basics.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const struct value value_null = {VALUE_NULL, {"null", 4}},
                   value_true = {VALUE_BOOLEAN, {"true", 4}},
                   value_false = {VALUE_BOOLEAN, {"false", 5}},
                   value_zero = {VALUE_NUMBER, {"0", 1}},
                   value_empty_string = {VALUE_STRING, {"", 0}}, value_empty_list = {VALUE_LIST},
                   value_empty_object = {VALUE_OBJECT};

struct value *value_new(struct arena *arena, enum value_type type) {
    struct value *value = arena_take(arena, sizeof *value);
    value->type = type;
    return value;
}

const struct value *value_scalar(struct arena *arena, enum value_type type, struct bytes text) {
    struct value *value = value_new(arena, type);
    value->text = text;
    return value;
}

const struct value *value_string(struct arena *arena, const char *text) {
    return text ? value_scalar(arena, VALUE_STRING, bytes_of(text)) : NULL;
}

const struct value *value_integer(struct arena *arena, int64_t number) {
    return value_scalar(arena, VALUE_NUMBER, bytes_of(arena_printf(arena, "%" PRId64, number)));
}

const struct value *value_real(struct arena *arena, double number) {
    struct label label = label_real(number);
    const char *point = number_is_integer(bytes_of(label.text)) ? ".0" : "";
    return value_scalar(arena, VALUE_NUMBER,
                        bytes_of(arena_printf(arena, "%s%s", label.text, point)));
}

static struct bytes copy(struct arena *arena, struct bytes text) {
    return (struct bytes){text.size ? arena_copy(arena, text) : "", text.size};
}

const struct value *value_copy(struct arena *arena, const struct value *value) {
    if (!value)
        return NULL;
    struct value *result = value_new(arena, value->type);
    result->text = copy(arena, value->text);
    for (size_t i = 0; i < value->count; i++)
        value_add(arena, result, copy(arena, value->items[i].key),
                  value_copy(arena, value->items[i].value));
    return result;
}

void value_add(struct arena *arena, struct value *container, struct bytes key,
               const struct value *item) {
    *LIST_PUSH(arena, container) = (struct field){key, item};
}

void value_put(struct arena *arena, struct value *container, const char *key,
               const struct value *item) {
    if (item)
        value_add(arena, container, bytes_of(key), item);
}

struct value *value_object(struct arena *arena, const struct member *members) {
    struct value *object = value_new(arena, VALUE_OBJECT);
    for (const struct member *one = members; one->key; one++)
        value_put(arena, object, one->key,
                  one->value ? one->value : value_string(arena, one->text));
    return object;
}

static int by_key(const void *left, const void *right) {
    struct bytes a = ((const struct field *)left)->key, b = ((const struct field *)right)->key;
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

void value_sort(struct value *object) {
    LIST_SORT(*object, by_key);
}

const struct value *value_with(struct arena *arena, const struct value *container, size_t index,
                               const struct value *item) {
    struct value *result = value_new(arena, container->type);
    for (size_t i = 0; i < container->count; i++)
        if (i != index || item)
            value_add(arena, result, container->items[i].key,
                      i == index ? item : container->items[i].value);
    return result;
}

const struct value *value_with_more(struct arena *arena, const struct value *container,
                                    size_t index, struct field field) {
    struct value *result = value_new(arena, container->type);
    for (size_t i = 0; i <= container->count; i++)
        *LIST_PUSH(arena, result) = i == index ? field : container->items[i - (i > index)];
    return result;
}

const struct value *value_with_key(struct arena *arena, const struct value *object,
                                   struct bytes key, const struct value *item) {
    size_t index = value_index(object, key);
    return index != SIZE_MAX || !item
               ? value_with(arena, object, index, item)
               : value_with_more(arena, object, object->count, (struct field){key, item});
}

/* Of two members with one key, the last counts. */
size_t value_index(const struct value *object, struct bytes key) {
    for (size_t i = value_is(object, VALUE_OBJECT) ? object->count : 0; i-- > 0;)
        if (bytes_equal(object->items[i].key, key))
            return i;
    return SIZE_MAX;
}

const struct value *value_find(const struct value *object, struct bytes key) {
    size_t index = value_index(object, key);
    return index == SIZE_MAX ? NULL : object->items[index].value;
}

const struct value *value_get(const struct value *object, const char *key) {
    return value_find(object, bytes_of(key));
}

bool value_says(const struct value *value, const char *text) {
    return value_is(value, VALUE_STRING) && bytes_equal(value->text, bytes_of(text));
}

bool list_has(const struct value *list, const struct value *item) {
    for (size_t i = 0; list && i < list->count; i++)
        if (value_equal(list->items[i].value, item))
            return true;
    return false;
}

bool value_lists(const struct value *list, struct bytes text) {
    return list && list_has(list, &(struct value){VALUE_STRING, text});
}

size_t value_nodes(const struct value *value) {
    size_t count = value != NULL;
    for (size_t i = 0; value && i < value->count; i++)
        count += value_nodes(value->items[i].value);
    return count;
}

uint64_t text_hash(struct bytes text) {
    return hash_span((struct span){(const uint8_t *)text.data, text.size});
}

uint64_t value_hash(const struct value *value) {
    uint64_t hash = value ? mix(value->type, text_hash(value->text)) : 0;
    for (size_t i = 0; value && i < value->count; i++)
        hash = mix(hash + text_hash(value->items[i].key), value_hash(value->items[i].value));
    return hash;
}

bool value_equal(const struct value *a, const struct value *b) {
    if (!a || !b)
        return a == b;
    if (a->type != b->type || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!value_equal(a->items[i].value, a->type == VALUE_LIST ? b->items[i].value
                                                                  : value_find(b, a->items[i].key)))
            return false;
    return a->type == VALUE_NUMBER ? numbers_equal(a->text, b->text, 0)
                                   : bytes_equal(a->text, b->text);
}

bool number_is_integer(struct bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '-' && !isdigit((unsigned char)text.data[i]))
            return false;
    return true;
}

double number_value(struct bytes text) {
    SCOPED(buffer) copied = {0};
    buffer_set(&copied, text);
    double number = strtod(buffer_text(&copied), NULL);
    return number;
}

/* Its sign, its digits without zeros at either end, and the power of ten. */
static const char *normal_form(struct arena *arena, struct bytes text) {
    const char *at = arena_copy(arena, text);
    char *digits = arena_take(arena, text.size + 1);
    bool negative = *at == '-', behind_point = false;
    size_t count = 0;
    double power = 0;
    for (at += negative; *at && *at != 'e' && *at != 'E'; at++) {
        power -= behind_point;
        behind_point |= *at == '.';
        if (*at != '.' && (count || *at != '0'))
            digits[count++] = *at;
    }
    for (power += *at ? strtod(at + 1, NULL) : 0; count && digits[count - 1] == '0'; power++)
        digits[--count] = '\0';
    return count ? arena_printf(arena, "%s%se%.0f", negative ? "-" : "", digits, power) : "0";
}

bool numbers_equal(struct bytes a, struct bytes b, double tolerance) {
    if (bytes_equal(a, b))
        return true;
    SCOPED(arena) arena = {0};
    double x = number_value(a), y = number_value(b);
    bool equal = strcmp(normal_form(&arena, a), normal_form(&arena, b)) == 0;
    if (!equal && !(number_is_integer(a) && number_is_integer(b)) && isfinite(x) && isfinite(y)) {
        if (tolerance > 0)
            equal = fabs(x - y) <= tolerance * fmax(1, fmax(fabs(x), fabs(y)));
        else if (number_is_integer(a) || number_is_integer(b))
            equal = x == y && bytes_equal(number_is_integer(a) ? a : b,
                                          bytes_of(arena_printf(&arena, "%.0f", x)));
        else
            equal = x == y;
    }
    return equal;
}
