#include "kinds/model/player/shrink_patch.h"

#include "kinds/model/player/pointer.h"

static const struct value *patch_of(struct step step) {
    size_t place = patch_place(step.params);
    return place == SIZE_MAX ? NULL : step.params->items[place].value;
}

static struct steps with_patch(struct arena *arena, struct steps steps, size_t index,
                               const struct value *patch) {
    steps = steps_without(arena, steps, 0, 0);
    steps.items[index].params =
        value_with(arena, steps.items[index].params, patch_place(steps.items[index].params), patch);
    return steps;
}

static const struct value *slice(struct arena *arena, const struct value *list, size_t first,
                                 size_t end) {
    struct value *part = value_new(arena, VALUE_LIST);
    for (size_t i = first; i < end; i++)
        value_put(arena, part, "", list->items[i].value);
    return part;
}

/* The cause is the first operation after which the sides differ, however later ones show that. */
static bool cut_at_cause(struct shrinker *shrinker, const struct value *patch) {
    for (size_t count = 1;
         count < patch->count && shrinker->wanted.trouble <= TROUBLE_STATE && !shrinker->failed;
         count++) {
        struct steps steps = with_patch(shrinker->arena, shrinker->best, shrinker->best.count - 1,
                                        slice(shrinker->arena, patch, 0, count));
        struct failure failure;
        shrinker->failed = !steps_play(shrinker->session, steps, &failure);
        struct likeness before = shrinker->wanted;
        shrinker->wanted = likeness_of(shrinker->session, &failure, steps, false);
        if (failure.trouble && failure.trouble <= TROUBLE_STATE && shrinker_try(shrinker, steps))
            return true;
        shrinker->wanted = before;
    }
    return false;
}

/* As a step of their own, the earlier operations can be folded into the document. */
static bool keep_last(struct shrinker *shrinker, const struct value *patch) {
    struct arena *arena = shrinker->arena;
    struct steps steps = shrinker->best;
    size_t last = steps.count - 1;
    struct step final =
        with_patch(arena, steps, last, slice(arena, patch, patch->count - 1, patch->count))
            .items[last];
    steps = with_patch(arena, steps, last, slice(arena, patch, 0, patch->count - 1));
    final.number++;
    *LIST_PUSH(arena, &steps) = final;
    return shrink_history(shrinker, steps);
}

bool shrink_operations(struct shrinker *shrinker) {
    struct arena *arena = shrinker->arena;
    for (size_t step = shrinker->best.count; step-- > 0;) {
        const struct value *patch = patch_of(shrinker->best.items[step]),
                           *plain = patch_plain(arena);
        if (!patch)
            continue;
        if (step + 1 == shrinker->best.count && patch->count > 1 &&
            (cut_at_cause(shrinker, patch) || keep_last(shrinker, patch)))
            return true;
        if (shrinker_try(shrinker, with_patch(arena, shrinker->best, step, &value_empty_list)) ||
            (!value_equal(patch, plain) &&
             shrinker_try(shrinker, with_patch(arena, shrinker->best, step, plain))))
            return true;
        for (size_t i = 0; patch->count > 1 && i < patch->count; i++)
            if (shrinker_try(shrinker, with_patch(arena, shrinker->best, step,
                                                  value_with(arena, patch, i, NULL))))
                return true;
    }
    return false;
}

/* One change to every pointer and every document of a trace. */
struct edit {
    struct arena *arena;
    enum { EDIT_RENAME, EDIT_DESCEND, EDIT_SHIFT } kind;
    struct bytes token, other;
    size_t depth; /* of the token, for a shift: the list there loses its first item */
    struct pointer way;
};

static const struct value *edit_pointer(const struct edit *edit, const struct value *text) {
    struct pointer pointer = pointer_split(edit->arena, text->text);
    for (size_t i = 1; edit->kind == EDIT_RENAME && i < pointer.count; i++)
        pointer.items[i] =
            bytes_equal(pointer.items[i], edit->token) ? edit->other : pointer.items[i];
    if (edit->kind == EDIT_DESCEND && pointer.count > 2 &&
        bytes_equal(pointer.items[1], edit->token)) {
        pointer.items[1] = pointer.items[0];
        pointer = (struct pointer){pointer.items + 1, pointer.count - 1, 0};
    }
    bool below = edit->kind == EDIT_SHIFT && pointer.count > edit->depth;
    for (size_t i = 1; below && i < edit->depth; i++)
        below = bytes_equal(pointer.items[i], edit->way.items[i]);
    size_t index = below ? token_index(pointer.items[edit->depth]) : 0;
    if (index && index != SIZE_MAX)
        pointer.items[edit->depth] = token_of_index(edit->arena, index - 1);
    return pointer_join(edit->arena, pointer);
}

static const struct value *edit_document(const struct edit *edit, const struct value *value,
                                         size_t depth) {
    struct arena *arena = edit->arena;
    if (edit->kind == EDIT_SHIFT && depth == edit->depth)
        return value->type == VALUE_LIST ? value_with(arena, value, 0, NULL) : value;
    if (edit->kind != EDIT_RENAME) {
        size_t place = token_place(arena, value, edit->way.items[depth]);
        return place == SIZE_MAX ? value
               : edit->kind == EDIT_DESCEND
                   ? value->items[place].value
                   : value_with(arena, value, place,
                                edit_document(edit, value->items[place].value, depth + 1));
    }
    struct value *result = value_new(arena, value->type);
    result->text = value->text;
    FOR_EACH(field, *value)
        value_add(arena, result,
                  value->type == VALUE_OBJECT &&
                          bytes_equal(token_of_key(arena, field->key), edit->token)
                      ? edit->other
                      : field->key,
                  edit_document(edit, field->value, depth + 1));
    return result;
}

static const struct value *edit_patch(const struct edit *edit, const struct value *patch) {
    for (size_t i = 0; i < patch->count; i++) {
        const struct value *operation = patch->items[i].value,
                           *value = value_get(operation, "value");
        for (size_t k = 0; k < LENGTH(pointer_keys); k++)
            if (value_is(value_get(operation, pointer_keys[k]), VALUE_STRING))
                operation =
                    value_with_key(edit->arena, operation, bytes_of(pointer_keys[k]),
                                   edit_pointer(edit, value_get(operation, pointer_keys[k])));
        if (value && edit->kind == EDIT_RENAME)
            operation = value_with_key(edit->arena, operation, bytes_of("value"),
                                       edit_document(edit, value, 1));
        patch = value_with(edit->arena, patch, i, operation);
    }
    return patch;
}

static bool try_edit(struct shrinker *shrinker, struct edit edit) {
    struct steps steps = steps_without(shrinker->arena, shrinker->best, 0, 0);
    FOR_EACH(step, steps)
        for (size_t i = 0, place = patch_place(step->params);
             step->params && i < step->params->count; i++) {
            const struct value *argument = step->params->items[i].value;
            step->params = value_with(edit.arena, step->params, i,
                                      i == place ? edit_patch(&edit, argument)
                                                 : edit_document(&edit, argument, 1));
        }
    return shrinker_try(shrinker, steps);
}

struct site {
    size_t step, operation;
    const char *key;
};

static bool try_token(struct shrinker *shrinker, struct site site, struct pointer pointer,
                      size_t index, const char *token) {
    struct arena *arena = shrinker->arena;
    const struct value *patch = patch_of(shrinker->best.items[site.step]);
    struct bytes before = pointer.items[index];
    pointer.items[index] = bytes_of(token);
    const struct value *operation =
        value_with_key(arena, patch->items[site.operation].value, bytes_of(site.key),
                       pointer_join(arena, pointer));
    pointer.items[index] = before;
    return shrinker_try(shrinker, with_patch(arena, shrinker->best, site.step,
                                             value_with(arena, patch, site.operation, operation)));
}

/* Generated keys are from the start of the alphabet, so those from its end are free. */
static bool simplify_pointer(struct shrinker *shrinker, struct site site,
                             const struct value *text) {
    static const char *const fresh[] = {"k", "l", "m", "n", "o", "p", "q", "r", "s", "t"};
    struct arena *arena = shrinker->arena;
    struct pointer pointer = pointer_split(arena, text->text);
    if (token_oddity(pointer, 0) != ODD_NOTHING &&
        try_token(shrinker, site, pointer, 0, pointer.count > 1 ? "" : "/k"))
        return true;
    if (pointer.count > 2 &&
        try_edit(shrinker, (struct edit){arena, EDIT_DESCEND, pointer.items[1], .way = pointer}))
        return true;
    for (size_t i = 1; i < pointer.count; i++) {
        const char *name = fresh[(2 * (i - 1) + (*site.key == 'f')) % LENGTH(fresh)];
        size_t index = token_index(pointer.items[i]);
        if (index && index != SIZE_MAX &&
            try_edit(shrinker, (struct edit){arena, EDIT_SHIFT, .depth = i, .way = pointer}))
            return true;
        if (token_oddity(pointer, i) != ODD_NOTHING &&
            (try_edit(shrinker,
                      (struct edit){arena, EDIT_RENAME, pointer.items[i], bytes_of(name)}) ||
             try_token(shrinker, site, pointer, i, name) ||
             try_token(shrinker, site, pointer, i, "0") ||
             try_token(shrinker, site, pointer, i, "1")))
            return true;
    }
    return false;
}

bool shrink_pointers(struct shrinker *shrinker) {
    for (size_t step = shrinker->best.count; step-- > 0;) {
        const struct value *patch = patch_of(shrinker->best.items[step]);
        for (size_t i = 0; patch && i < patch->count; i++)
            for (size_t k = 0; k < LENGTH(pointer_keys); k++) {
                const struct value *text = value_get(patch->items[i].value, pointer_keys[k]);
                if (value_is(text, VALUE_STRING) &&
                    simplify_pointer(shrinker, (struct site){step, i, pointer_keys[k]}, text))
                    return true;
            }
    }
    return false;
}
