#include "kinds/model/player/coarse_key.h"

#include "kinds/model/player/pointer.h"

enum { PLACE_KEYS = 3 };

/* An odd token explains a difference better than the operation that it is in. */
static const char *operation_trait(struct arena *arena, const struct value *operation) {
    static const char *const oddities[] = {[ODD_NO_SLASH] = "a pointer without its slash",
                                           [ODD_BAD_ESCAPE] = "an invalid escape",
                                           [ODD_PROTOTYPE] = "a name of the prototype",
                                           [ODD_LENGTH] = "the key length",
                                           [ODD_METHOD] = "a method's name",
                                           [ODD_HUGE_INDEX] = "a huge index",
                                           [ODD_LEADING_ZERO] = "an index with a leading zero",
                                           [ODD_NEAR_NUMBER] = "a token that is nearly an index",
                                           [ODD_EMPTY] = "an empty token",
                                           [ODD_DASH] = "the token -",
                                           [ODD_CHARACTER] = "an unusual character"};
    const struct value *op = value_get(operation, "op"), *path = value_get(operation, "path"),
                       *from = value_get(operation, "from"), *value = value_get(operation, "value");
    bool writes = value_says(op, "add") || value_says(op, "replace"),
         tests = value_says(op, "test");
    bool carries = value_says(op, "copy") || value_says(op, "move");
    if (!writes && !tests && !carries && !value_says(op, "remove"))
        return "an unknown operation";
    if (!value_is(path, VALUE_STRING) || (carries && !value_is(from, VALUE_STRING)) ||
        ((writes || tests) && !value))
        return "an operation that lacks a member";
    enum oddity oddest = ODD_NOTHING;
    for (size_t k = 0; k <= carries; k++) {
        struct pointer pointer = pointer_split(arena, (k ? from : path)->text);
        for (size_t i = 0; i < pointer.count; i++)
            oddest = token_oddity(pointer, i) < oddest ? token_oddity(pointer, i) : oddest;
    }
    if (oddest != ODD_NOTHING)
        return oddities[oddest];
    const char *name = writes ? "add or replace" : arena_copy(arena, op->text);
    if (tests)
        return value->type == VALUE_STRING ? "test of a string" : "test";
    if (carries && !from->text.size)
        return "copy or move from the root";
    return path->text.size ? name : arena_printf(arena, "%s at the root", name);
}

static const char *shape_of(const struct value *value) {
    static const char *const plain[] = {"null",     "a boolean", "a number",
                                        "a string", "a list",    "an object"};
    static const char *const empty[] = {
        [VALUE_STRING] = "\"\"", [VALUE_LIST] = "[]", [VALUE_OBJECT] = "{}"};
    if (value->type == VALUE_NUMBER && (value->text.size > 15 || !number_is_integer(value->text)))
        return number_is_integer(value->text) ? "a big integer" : "a fraction";
    return value->type >= VALUE_STRING && !value->count && !value->text.size ? empty[value->type]
                                                                             : plain[value->type];
}

/* What shrinking could not take out of the arguments. */
static const char *traits_of(const struct sighting *sighting, bool *of_patch) {
    struct arena *arena = sighting->arena;
    const struct value *params = sighting->params;
    struct strings traits = {0};
    size_t place = patch_place(params);
    const struct value *patch = !params || place == SIZE_MAX ? NULL : params->items[place].value;
    *of_patch = patch && !value_equal(patch, patch_plain(arena));
    if (*of_patch)
        return arena_printf(arena, "with %s",
                            operation_trait(arena, patch->items[patch->count - 1].value));
    for (size_t i = 0; params && i < params->count; i++) {
        const char *key = printable(arena, params->items[i].key);
        if (strcmp(key, "id") != 0 && strcmp(key, "actor") != 0)
            STRINGS_PRINTF(arena, &traits, "%s %s", key, shape_of(params->items[i].value));
    }
    strings_sort(&traits);
    return traits.count ? arena_printf(arena, "with %s", strings_join(arena, traits, ", ")) : "";
}

/* The field that differs, without indexes, and without the keys inside what a step passed in. */
static const char *field_of(const struct sighting *sighting) {
    const struct value *path = sighting->failure->difference.path;
    struct strings keys = {0};
    bool passed_in = false;
    for (size_t i = 0; path && i < path->count && keys.count < PLACE_KEYS && !passed_in; i++) {
        const struct value *key = path->items[i].value;
        if (key->type != VALUE_STRING || name_step(key, &(uint64_t){0}) ||
            value_lists(sighting->session->script->model.actors, key->text))
            continue;
        strings_add(sighting->arena, &keys, printable(sighting->arena, key->text));
        for (size_t s = 0; s < sighting->steps.count; s++)
            passed_in |= value_find(sighting->steps.items[s].params, key->text) != NULL;
    }
    return strings_join(sighting->arena, keys, ".");
}

const char *coarse_key(const struct sighting *sighting) {
    const struct failure *failure = sighting->failure;
    struct arena *arena = sighting->arena;
    bool of_patch = false;
    const char *guard = miss_text(sighting->miss),
               *traits = guard ? guard : traits_of(sighting, &of_patch),
               *request =
                   arena_printf(arena, "%s%s%s", sighting->method, *traits ? " " : "", traits);
    if (guard || failure->trouble == TROUBLE_OUTCOME)
        return guard ? request : arena_printf(arena, "%s: %s", request, outcome_text(sighting));
    const char *whole = failure->trouble == TROUBLE_ERROR ? "the error" : "the document";
    return arena_printf(arena, "%s: %s differs in %s", request,
                        of_patch ? whole : field_of(sighting),
                        sighting->session->sides[failure->side].name);
}
