#include "kinds/model/player/names.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

static uint32_t *slot_of(const struct names *names, uint32_t *table, struct bytes text) {
    for (size_t at = text_hash(text);; at++) {
        uint32_t *slot = &table[at % names->slots];
        if (!*slot || bytes_equal(text, (table == names->by_id ? names->items[*slot - 1].id
                                                               : names->items[*slot - 1].name)
                                            ->text))
            return slot;
    }
}

static const struct binding *find(const struct names *names, uint32_t *table, struct bytes text) {
    uint32_t index = table ? *slot_of(names, table, text) : 0;
    return index ? &names->items[index - 1] : NULL;
}

const struct value *names_find(const struct names *names, struct bytes id) {
    const struct binding *binding = find(names, names->by_id, id);
    return binding ? binding->name : NULL;
}

static const struct binding *earlier(const struct names *names, const struct binding *binding) {
    return binding->earlier ? &names->items[binding->earlier - 1] : NULL;
}

/* The newest binding that is of `list`, or with `outside` that is not; else the newest of all. */
static const struct value *preferred(const struct names *names, struct bytes id, const char *list,
                                     bool outside) {
    for (const struct binding *one = list ? find(names, names->by_id, id) : NULL; one;
         one = earlier(names, one))
        if (text_equal(one->list, list) != outside)
            return one->name;
    return names_find(names, id);
}

const struct value *names_find_in(const struct names *names, struct bytes id, const char *list) {
    return preferred(names, id, list, false);
}

bool names_correspond(const struct names *one, struct bytes id, const struct names *other,
                      struct bytes other_id) {
    for (const struct binding *own = find(one, one->by_id, id); own; own = earlier(one, own)) {
        const struct binding *theirs = find(other, other->by_name, own->name->text);
        if (theirs && bytes_equal(theirs->id->text, other_id))
            return true;
    }
    return false;
}

void names_bind_made(struct names *names, struct arena *arena, const struct value *id,
                     const char *list, uint64_t step) {
    uint32_t before = names->by_id ? *slot_of(names, names->by_id, id->text) : 0;
    names->minted = names->step == step ? names->minted + 1 : 1;
    names->step = step;
    const char *name = names->minted == 1
                           ? arena_printf(arena, "$%" PRIu64, step)
                           : arena_printf(arena, "$%" PRIu64 ".%" PRIu64, step, names->minted);
    *LIST_PUSH(arena, names) =
        (struct binding){value_copy(arena, id), value_string(arena, name), list, before};
    size_t first = names->count - 1;
    if (2 * names->count > names->slots) {
        names->slots = 8 * names->count + 31;
        names->by_id = arena_take(arena, names->slots * sizeof *names->by_id);
        names->by_name = arena_take(arena, names->slots * sizeof *names->by_name);
        first = 0;
    }
    for (size_t i = first; i < names->count; i++) {
        *slot_of(names, names->by_id, names->items[i].id->text) = (uint32_t)i + 1;
        *slot_of(names, names->by_name, names->items[i].name->text) = (uint32_t)i + 1;
    }
}

static bool may_be_id(const struct value *value) {
    return value->type == VALUE_NUMBER || (value->type == VALUE_STRING && value->text.size);
}

struct walk {
    struct names *names;
    struct arena *arena;
    const struct model *model;
    uint64_t step;
    bool binding; /* else it only looks for a new id */
};

static bool walk_ids(const struct walk *walk, const struct value *value, bool is_id) {
    bool fresh = is_id && may_be_id(value) && !names_find(walk->names, value->text);
    if (fresh && walk->binding)
        names_bind_made(walk->names, walk->arena, value, NULL, walk->step);
    SCOPED(arena) scratch = {0};
    struct value sorted = *value;
    if (walk->binding && value->type == VALUE_OBJECT && value->count > 1) {
        sorted.items = memcpy(arena_take(&scratch, value->count * sizeof *value->items),
                              value->items, value->count * sizeof *value->items);
        value_sort(&sorted);
    }
    FOR_EACH(field, sorted)
        if (value->type == VALUE_LIST)
            fresh |= walk_ids(walk, field->value, is_id);
        else if (!value_lists(walk->model->mask, field->key))
            fresh |= walk_ids(walk, field->value, value_lists(walk->model->ids, field->key));
    return fresh;
}

void names_bind(struct names *names, struct arena *arena, const struct model *model,
                const struct value *reply, uint64_t step) {
    if (reply && model->ids &&
        walk_ids(&(struct walk){names, arena, model, step, false}, reply, false))
        walk_ids(&(struct walk){names, arena, model, step, true}, reply, false);
}

bool name_step(const struct value *value, uint64_t *step) {
    bool named = value_is(value, VALUE_STRING) && value->text.size > 1 &&
                 value->text.data[0] == '$' && isdigit((unsigned char)value->text.data[1]);
    *step = named ? bytes_number(bytes_after(value->text, "$"), 10) : 0;
    return named;
}

/* Outside the id fields, a number or a word is more likely data that happens to equal an id. */
static bool is_distinctive(const struct value *value) {
    bool letter = false, digit = false;
    for (size_t i = 0; value->type == VALUE_STRING && i < value->text.size; i++) {
        letter |= isalpha((unsigned char)value->text.data[i]) != 0;
        digit |= isdigit((unsigned char)value->text.data[i]) != 0;
    }
    return letter && digit;
}

struct abstraction {
    const struct names *names;
    struct arena *arena;
    const struct model *model;
    const struct action *action;
};

/* The list whose entities some action names by that argument; NULL if none does. */
static const char *list_named_by(const struct abstraction *abstraction, struct bytes key) {
    const struct action *own = abstraction->action;
    if (own && own->on && bytes_equal(key, bytes_of(own->id)))
        return own->on;
    FOR_EACH(action, abstraction->model->actions)
        if (action->on && bytes_equal(key, bytes_of(action->id)))
            return action->on;
    return NULL;
}

static const struct value *name_for(const struct abstraction *abstraction, struct bytes key,
                                    const struct value *value, bool is_argument) {
    const struct value *link =
        value_find(abstraction->model->links, bytes_start(key, "?") ? bytes_after(key, "?") : key);
    const char *list = is_argument ? list_named_by(abstraction, key) : NULL;
    if (!list && link)
        list = arena_copy(abstraction->arena, bytes_until(link->text, "."));
    if (!may_be_id(value) ||
        !(list || value_lists(abstraction->model->ids, key) || is_distinctive(value)))
        return NULL;
    /* Any other id in a request is more likely the entity's parent than the entity again. */
    return preferred(abstraction->names, value->text,
                     list || !abstraction->action ? list : abstraction->action->on, !list);
}

static const struct value *abstract(const struct abstraction *abstraction, struct bytes key,
                                    const struct value *value, size_t depth) {
    struct arena *arena = abstraction->arena;
    const struct value *name = name_for(abstraction, key, value, depth == 1);
    uint64_t step;
    if (name || !value_is_container(value)) {
        struct value *copy = (struct value *)value_copy(arena, name ? name : value);
        if (!name && (name_step(value, &step) || bytes_start(value->text, "$$"))) {
            char *text = arena_take(arena, value->text.size + 1);
            *text = '$';
            memcpy(text + 1, value->text.data, value->text.size);
            copy->text = (struct bytes){text, value->text.size + 1};
        }
        return copy;
    }
    struct value *result = value_new(arena, value->type);
    bool is_list = value->type == VALUE_LIST;
    FOR_EACH(field, *value)
        value_add(
            arena, result, (struct bytes){arena_copy(arena, field->key), field->key.size},
            abstract(abstraction, is_list ? key : field->key, field->value, depth + !is_list));
    return result;
}

const struct value *names_abstract(const struct names *names, struct arena *arena,
                                   const struct model *model, const struct action *action,
                                   const struct value *params) {
    return params ? abstract(&(struct abstraction){names, arena, model, action}, bytes_of(""),
                             params, 0)
                  : NULL;
}

const struct value *names_resolve(const struct names *names, struct arena *arena,
                                  const struct value *params) {
    uint64_t step;
    if (name_step(params, &step) || value_says(params, UNKNOWN_NAME)) {
        bool numeric = names->count && names->items->id->type == VALUE_NUMBER;
        const struct binding *binding = find(names, names->by_name, params->text);
        return binding   ? binding->id
               : numeric ? value_integer(arena, INT32_MAX)
                         : value_string(arena, "no-such-id");
    }
    if (value_is(params, VALUE_STRING) && bytes_start(params->text, "$$"))
        return value_scalar(arena, VALUE_STRING, bytes_after(params->text, "$"));
    if (!params || !params->count)
        return params;
    struct value *result = value_new(arena, params->type);
    for (size_t i = 0; i < params->count; i++)
        value_add(arena, result, params->items[i].key,
                  names_resolve(names, arena, params->items[i].value));
    return result;
}
