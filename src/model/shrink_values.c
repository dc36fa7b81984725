/* Shrinks the arguments of each step, from the outside in. */
#include "model/shrink.h"

#include "model/pointer.h"

/* A value, and the way to it from a step's params. */
struct place {
    const struct place *parent;
    const struct value *value;
    size_t index; /* in the parent; of the step, if there is none */
};

struct pass {
    struct shrinker *shrinker;
    /* With a patch about, a container stays one, or the pointers into it would mean something else
     * and lead to some other difference. */
    bool patched;
    size_t seen, done; /* values */
};

/* NULL removes it. */
static bool try_value(struct pass *pass, const struct place *place, const struct value *value) {
    if (value_equal(value, place->value) &&
        (!value || bytes_equal(value->text, place->value->text)))
        return false;
    for (; place->parent; place = place->parent)
        value = value_with(pass->shrinker->arena, place->parent->value, place->index, value);
    return shrinker_try_params(pass->shrinker, place->index, value);
}

static bool try_scalar(struct pass *pass, const struct place *place) {
    struct arena *arena = pass->shrinker->arena;
    const struct value *value = place->value;
    struct bytes text = value->text;
    if (value->type == VALUE_NUMBER) {
        double number = number_value(text);
        int64_t whole = number > -1e15 && number < 1e15 ? (int64_t)number : 0;
        return number != 0 &&
               (try_value(pass, place, value_integer(arena, 1)) ||
                (number != 1 && whole &&
                 (try_value(pass, place, value_integer(arena, whole)) ||
                  (whole / 2 > 1 && try_value(pass, place, value_integer(arena, whole / 2))) ||
                  (whole != 1 && whole != -1 &&
                   try_value(pass, place, value_integer(arena, whole - (whole > 0 ? 1 : -1)))))));
    }
    if (value->type != VALUE_STRING || value_says(value, "a"))
        return false;
    if (try_value(pass, place, value_string(arena, "a")))
        return true;
    for (size_t cut = text.size / 2; cut; cut /= 2)
        if ((((unsigned char)text.data[text.size - cut] >> 6) != 2 &&
             try_value(
                 pass, place,
                 value_scalar(arena, VALUE_STRING, (struct bytes){text.data, text.size - cut}))) ||
            (((unsigned char)text.data[cut] >> 6) != 2 &&
             try_value(pass, place,
                       value_scalar(arena, VALUE_STRING,
                                    (struct bytes){text.data + cut, text.size - cut}))))
            return true;
    return false;
}

static bool try_simpler(struct pass *pass, const struct place *place, bool needed) {
    const struct value *value = place->value;
    bool is_argument = !place->parent->parent,
         keeps_type = pass->patched && value_is_container(value);
    uint64_t step;
    if (!needed && !(pass->patched && is_argument) && try_value(pass, place, NULL))
        return true;
    if (name_step(value, &step) || value_says(value, UNKNOWN_NAME) ||
        (value->type == VALUE_STRING &&
         value_lists(pass->shrinker->session->script->model.actors, value->text)))
        return false;
    if (value->count &&
        try_value(pass, place, value->type == VALUE_LIST ? &value_empty_list : &value_empty_object))
        return true;
    /* A string stays a string where it can, which keeps a trace true to life. */
    if (!keeps_type && (value->type != VALUE_STRING || pass->patched) &&
        try_value(pass, place, &value_zero))
        return true;
    for (size_t i = 0; !keeps_type && i < value->count; i++)
        if (try_value(pass, place, value->items[i].value))
            return true;
    return try_scalar(pass, place);
}

static bool is_key(struct bytes key, const char *name) {
    return bytes_equal(key, bytes_of(name));
}

/* `depth` is 1 for a patch, 2 for an operation, and else 0. */
static bool visit(struct pass *pass, const struct place *place, int depth) {
    const struct value *value = place->value;
    for (size_t i = 0; i < value->count; i++) {
        struct place item = {place, value->items[i].value, i};
        struct bytes key = value->items[i].key;
        int inner = !place->parent && patch_place(value) == i ? 1 : depth == 1 ? 2 : 0;
        bool fixed = inner || (!place->parent && is_key(key, "actor")) ||
                     (depth == 2 && !is_key(key, "value")) || (!place->parent && is_key(key, "id"));
        if (pass->seen++ >= pass->done) {
            if (!fixed && try_simpler(pass, &item, depth == 2))
                return true;
            pass->done = pass->seen;
        }
        if (visit(pass, &item, inner))
            return true;
    }
    return false;
}

bool shrink_values(struct shrinker *shrinker) {
    const struct steps *best = &shrinker->best;
    bool simpler = false;
    for (size_t step = best->count; step-- > 0;) {
        struct pass pass = {shrinker};
        for (size_t i = 0; i < best->count; i++)
            pass.patched |= patch_place(best->items[i].params) != SIZE_MAX;
        for (; step < best->count && best->items[step].params &&
               visit(&pass, &(struct place){NULL, best->items[step].params, step}, 0);
             pass.seen = 0)
            simpler = true;
    }
    return simpler;
}
