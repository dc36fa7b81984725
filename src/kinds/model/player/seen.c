#include "kinds/model/player/seen.h"

#include <ctype.h>

enum { VALUES_PER_REPLY = 64, VALUE_MAX_BYTES = 300 };

/* An even sample of the scalars under a value. */
struct sample {
    const struct model *model;
    struct rng rng;
    struct field values[VALUES_PER_REPLY];
    size_t met;
};

static void gather(struct sample *sample, struct bytes key, const struct value *value) {
    if (!value || value_lists(sample->model->mask, key))
        return;
    FOR_EACH(item, *value)
        gather(sample, value->type == VALUE_LIST ? key : item->key, item->value);
    if ((value->type != VALUE_STRING && value->type != VALUE_NUMBER) ||
        value->text.size > VALUE_MAX_BYTES)
        return;
    size_t at =
        sample->met < VALUES_PER_REPLY ? sample->met : rng_below(&sample->rng, sample->met + 1);
    sample->met++;
    if (at < VALUES_PER_REPLY)
        sample->values[at] = (struct field){key, value};
}

void seen_add(struct seen *seen, struct arena *arena, const struct value *reply) {
    struct sample sample = {seen->model, {seen->count}};
    gather(&sample, bytes_of(""), reply);
    for (size_t i = 0; i < smaller(sample.met, VALUES_PER_REPLY); i++)
        seen->values[seen->count++ % SEEN_VALUES] = (struct field){
            arena_bytes(arena, sample.values[i].key), value_copy(arena, sample.values[i].value)};
}

static bool has_id(const struct seen *seen, struct field field) {
    struct bytes text = field.value->text;
    if (value_lists(seen->model->ids, field.key))
        return true;
    if (field.value->type != VALUE_STRING)
        return false;
    for (size_t at = 0, start = 0; at <= text.size; at++) {
        unsigned char letter = at < text.size ? (unsigned char)text.data[at] : ' ';
        if (isalnum(letter) || letter == '_' || letter == '-')
            continue;
        if (names_find(seen->names, (struct bytes){text.data + start, at - start}))
            return true;
        start = at + 1;
    }
    return names_find(seen->names, text) != NULL;
}

static const struct value *any_of_type(const struct seen *seen, struct rng *rng,
                                       const struct field *values, size_t count,
                                       enum value_type type) {
    for (size_t tries = 0; tries < smaller(2 * count, VALUES_PER_REPLY); tries++) {
        struct field field = values[rng_below(rng, count)];
        if (field.value->type == type && !has_id(seen, field))
            return field.value;
    }
    return NULL;
}

const struct value *seen_of_type(const struct seen *seen, struct rng *rng, enum value_type type) {
    struct sample own = {seen->model, {rng_next(rng)}};
    if (rng_one_in(rng, 2))
        gather(&own, bytes_of(""), seen->entity);
    const struct value *value =
        any_of_type(seen, rng, own.values, smaller(own.met, VALUES_PER_REPLY), type);
    return value ? value
                 : any_of_type(seen, rng, seen->values, smaller(seen->count, SEEN_VALUES), type);
}

const struct value *seen_in_field(const struct seen *seen, struct rng *rng, struct bytes key) {
    const struct value *found = NULL;
    /* From the newest back, since a token or a version is often good only until the next. */
    for (size_t i = 1; i <= smaller(seen->count, SEEN_VALUES); i++) {
        struct field field = seen->values[(seen->count - i) % SEEN_VALUES];
        if (!bytes_equal(field.key, key))
            continue;
        found = field.value;
        if (rng_one_in(rng, 2))
            break;
    }
    return found;
}
