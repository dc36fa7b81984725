#include "draft/releases.h"

#include "base/text.h"
#include "draft/names.h"

enum { MAX_FUNCTIONS = 3, USAGE_SCORE = 1000, WORD_SCORE = 4, LONGEST_NAME = 100 };

static const char freeing[] = "free* destroy* destruct* dealloc* delete del dtor close* fclose "
                              "unref decref put release cleanup* "
                              "dispose fini finalize deinit uninit end done term* clear";

bool function_releases(const struct api_function *function) {
    return name_has(function->name, freeing) || text_ends(function->name, "free");
}

static bool fits(const struct library *library, const struct api_function *function,
                 const struct value *value, bool guesses) {
    const struct api_type *type = function->parameters.items;
    if (function->form != CALL_FUNCTION || function->parameters.count != 1 || type->is_reference ||
        function->is_missing || !function_releases(function))
        return false;
    if (!value->is_object)
        return type->pointers == 1 && name_has(function->name, "free") &&
               (type->base == BASE_VOID || strcmp(type->base_name, value->base_name) == 0);
    if (type->base == BASE_VOID)
        return type->pointers == 1 && !value->is_stored && name_has(function->name, "free") &&
               (guesses ||
                usage_in_order(&library->usage, value->step->function->name, function->name));
    return strcmp(type->base_name, value->base_name) == 0 &&
           (type->pointers == 1 || (type->pointers == 2 && !value->is_stored));
}

static long score_of(const struct library *library, const struct api_function *function,
                     const struct api_function *maker) {
    return USAGE_SCORE * (long)usage_in_order(&library->usage, maker->name, function->name) +
           2 * (long)text_shared_start(maker->name, function->name) -
           WORD_SCORE * (long)name_has(function->name, freeing) -
           (long)strnlen(function->name, LONGEST_NAME);
}

static bool has_function(struct releases releases, const struct api_function *function) {
    FOR_EACH(release, releases)
        if (release->function == function)
            return true;
    return false;
}

/* Returns whether any fits. */
static bool add_functions(struct arena *arena, const struct library *library,
                          const struct value *value, bool guesses, struct releases *releases) {
    const struct api_function *maker = value->step->function;
    size_t before = releases->count;
    for (size_t round = 0; round < MAX_FUNCTIONS; round++) {
        const struct api_function *best = NULL;
        FOR_EACH(function, library->api)
            if (fits(library, function, value, guesses) && !has_function(*releases, function) &&
                (!best || score_of(library, function, maker) > score_of(library, best, maker)))
                best = function;
        if (best)
            *LIST_PUSH(arena, releases) = (struct release){
                best, .is_usual = usage_in_order(&library->usage, maker->name, best->name) > 0,
                .is_guess = guesses};
    }
    return releases->count > before;
}

struct releases releases_for(struct arena *arena, const struct library *library,
                             const struct value *value, const struct api_type *type) {
    const struct api_function *maker = value->step->function;
    struct releases releases = {0};
    bool looks_borrowed =
        type->is_const || (value->step->purpose == STEP_FOLLOW &&
                           name_has(maker->name, "get find next first last peek"));
    if (looks_borrowed)
        *LIST_PUSH(arena, &releases) = (struct release){0};
    if (!add_functions(arena, library, value, false, &releases) &&
        value->step->purpose == STEP_ENTER)
        add_functions(arena, library, value, true, &releases);
    if (!value->is_stored && !type->is_const &&
        (!value->is_object || type->is_declarable || *maker->scope))
        *LIST_PUSH(arena, &releases) =
            (struct release){.builtin = value->is_object && *maker->scope ? "delete" : "free"};
    if (!looks_borrowed)
        *LIST_PUSH(arena, &releases) = (struct release){0};
    return releases;
}
