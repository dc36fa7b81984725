#include "kinds/model/player/difference.h"

#include "kinds/model/player/value_text.h"

#include <ctype.h>

enum { SHOWN_KEY_BYTES = 40, MATCHED_ITEMS = 64 };

static bool same_id(const struct comparison *comparison, struct bytes a, struct bytes b) {
    return names_correspond(comparison->names[0], a, comparison->names[1], b);
}

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '-';
}

/* A word, or else one byte. */
static struct bytes take_word(struct bytes *text) {
    size_t size = 1;
    while (size < text->size && is_in_word(text->data[0]) && is_in_word(text->data[size]))
        size++;
    *text = (struct bytes){text->data + size, text->size - size};
    return (struct bytes){text->data - size, size};
}

/* A message or a link may have an id in it. */
static bool same_text(const struct comparison *comparison, struct bytes a, struct bytes b) {
    if (bytes_equal(a, b) || same_id(comparison, a, b))
        return true;
    while (a.size && b.size) {
        struct bytes one = take_word(&a), other = take_word(&b);
        if (!bytes_equal(one, other) && !same_id(comparison, one, other))
            return false;
    }
    return a.size == b.size;
}

static bool same_scalar(const struct comparison *comparison, const struct value *a,
                        const struct value *b, bool is_id) {
    if (is_id &&
        (names_find(comparison->names[0], a->text) || names_find(comparison->names[1], b->text)))
        return same_id(comparison, a->text, b->text);
    if (a->type != b->type)
        return false;
    return a->type == VALUE_NUMBER ? numbers_equal(a->text, b->text, comparison->model->tolerance)
                                   : same_text(comparison, a->text, b->text);
}

/* What `object`, of the other side than `side`, has for that side's key. */
static const struct value *counterpart(const struct comparison *comparison, size_t side,
                                       const struct value *object, struct bytes key) {
    for (size_t i = 0; names_find(comparison->names[side], key) && i < object->count; i++)
        if (same_id(comparison, side ? object->items[i].key : key,
                    side ? key : object->items[i].key))
            return object->items[i].value;
    return value_find(object, key);
}

static bool find(const struct comparison *comparison, const struct value *a, const struct value *b,
                 bool is_id, struct difference *difference);

static bool within(const struct comparison *comparison, const struct value *step,
                   struct difference *difference) {
    if (difference)
        difference->path = (struct value *)value_with_more(comparison->arena, difference->path, 0,
                                                           (struct field){{"", 0}, step});
    return true;
}

static bool find_in_objects(const struct comparison *comparison, const struct value *a,
                            const struct value *b, struct difference *difference) {
    const struct model *model = comparison->model;
    for (size_t side = 0, matched = 0; side < 2 && (!side || matched != b->count); side++) {
        const struct value *own = side ? b : a;
        FOR_EACH(field, *own) {
            const struct value *other = counterpart(comparison, side, side ? a : b, field->key);
            matched += !side && other;
            if (!value_lists(model->mask, field->key) &&
                !value_lists(comparison->mask, field->key) && (!side || !other) &&
                find(comparison, side ? other : field->value, side ? field->value : other,
                     value_lists(model->ids, field->key), difference)) {
                const struct value *name = names_find(comparison->names[side], field->key);
                return within(comparison,
                              name ? name
                                   : value_scalar(comparison->arena, VALUE_STRING, field->key),
                              difference);
            }
        }
    }
    return false;
}

static bool is_reordered(const struct comparison *comparison, const struct value *a,
                         const struct value *b, bool is_id) {
    uint64_t taken = 0;
    for (size_t i = 0; i < a->count && a->count <= MATCHED_ITEMS; i++) {
        size_t k = 0;
        while (k < b->count && (taken >> k & 1 || find(comparison, a->items[i].value,
                                                       b->items[k].value, is_id, NULL)))
            k++;
        if (k == b->count)
            return false;
        taken |= UINT64_C(1) << k;
    }
    return taken != 0;
}

static bool find_in_lists(const struct comparison *comparison, const struct value *a,
                          const struct value *b, bool is_id, struct difference *difference) {
    size_t at = 0;
    while (at < a->count && at < b->count &&
           !find(comparison, a->items[at].value, b->items[at].value, is_id, difference))
        at++;
    if (!difference || (at == a->count && at == b->count))
        return at < a->count || at < b->count;
    if (a->count != b->count) {
        *difference = (struct difference){{a, b}, value_new(comparison->arena, VALUE_LIST), at};
        return true;
    }
    within(comparison, value_integer(comparison->arena, (int64_t)at), difference);
    if (is_reordered(comparison, a, b, is_id))
        difference->below_order = difference->path->count;
    return true;
}

/* `difference` may be NULL. */
static bool find(const struct comparison *comparison, const struct value *a, const struct value *b,
                 bool is_id, struct difference *difference) {
    if (value_is(a, VALUE_OBJECT) && value_is(b, VALUE_OBJECT))
        return find_in_objects(comparison, a, b, difference);
    if (value_is(a, VALUE_LIST) && value_is(b, VALUE_LIST))
        return find_in_lists(comparison, a, b, is_id, difference);
    if (a == b || (a && b && !value_is_container(a) && !value_is_container(b) &&
                   same_scalar(comparison, a, b, is_id)))
        return false;
    if (difference)
        *difference = (struct difference){{a, b}, value_new(comparison->arena, VALUE_LIST)};
    return true;
}

bool difference_find(const struct comparison *comparison, const struct value *a,
                     const struct value *b, struct difference *difference) {
    return find(comparison, a, b, false, difference);
}

const char *difference_path(struct arena *arena, const struct difference *difference) {
    const char *text = "";
    for (size_t i = 0; difference->path && i < difference->path->count; i++) {
        const struct value *step = difference->path->items[i].value;
        bool plain =
            step->type == VALUE_STRING && step->text.size && step->text.size < SHOWN_KEY_BYTES;
        for (size_t k = 0; k < step->text.size; k++)
            plain &= is_in_word(step->text.data[k]);
        text =
            plain ? arena_printf(arena, "%s%s%s", text, i ? "." : "", arena_copy(arena, step->text))
                  : arena_printf(arena, "%s[%s]", text, value_print(arena, step, SHOWN_KEY_BYTES));
    }
    return text;
}
