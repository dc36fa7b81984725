#include "draft/planning.h"

#include "base/text.h"
#include "draft/names.h"
#include "draft/releases.h"

enum { MAX_FOLLOWERS = 8, LEAST_LINES = 20, LEAST_SHARE = 500, USAGE_SCORE = 100, WORD_SCORE = 10 };

/* A function of another header may belong to another API on the same types, such as an old one. */
static const double other_header_factor = 0.5;

struct planning {
    struct arena *arena;
    struct library *library;
    struct recipe *recipe;
};

static struct value *add_value(struct planning *planning, struct step *step,
                               const struct api_type *type, const char *spelling, bool is_stored) {
    struct value *value = arena_take(planning->arena, sizeof *value);
    *value = (struct value){type->name, spelling, type->base_name, type->base == BASE_RECORD,
                            is_stored,  step};
    value->releases = releases_for(planning->arena, planning->library, value, type);
    *LIST_PUSH(planning->arena, &planning->recipe->values) = value;
    return value;
}

/* The last that a step has made before any follower. */
static struct value *object_for(const struct recipe *recipe, const struct api_type *type) {
    struct value *found = NULL;
    FOR_EACH(value, recipe->values)
        if ((*value)->is_object && (*value)->step->purpose != STEP_FOLLOW &&
            strcmp((*value)->base_name, type->base_name) == 0)
            found = *value;
    return found;
}

/* Each object has to exist, or be one that can be left out or declared. */
static bool can_call(const struct recipe *recipe, const struct api_function *function,
                     const struct argument *arguments) {
    for (size_t i = 0; arguments && i < function->parameters.count; i++) {
        const struct api_type *type = &function->parameters.items[i];
        if (arguments[i].role == ROLE_OBJECT && !arguments[i].constant && !type->is_declarable &&
            !object_for(recipe, type))
            return false;
    }
    return arguments;
}

static struct step *add_step(struct planning *planning, const struct api_function *function,
                             enum purpose purpose, struct argument *arguments) {
    struct step *step = arena_take(planning->arena, sizeof *step);
    *step = (struct step){function, purpose, arguments, .is_plain = purpose == STEP_INITIALIZE};
    for (size_t i = 0; i < function->parameters.count; i++) {
        const struct api_type *type = &function->parameters.items[i];
        struct argument *argument = &arguments[i];
        if (argument->role == ROLE_POINTER)
            argument->value = add_value(planning, step, type, type->pointee, false);
        if (argument->role != ROLE_OBJECT || (argument->value = object_for(planning->recipe, type)))
            continue;
        if (argument->constant)
            argument->role = ROLE_CONSTANT;
        else
            argument->value = add_value(planning, step, type, type->pointee, true);
    }
    const struct api_type *result = &function->result;
    if (function->form == CALL_CONSTRUCTOR)
        step->result = add_value(planning, step, result, result->pointee, true);
    else if (result->pointers == 1 && !result->is_reference && result->base != BASE_FUNCTION &&
             (result->base == BASE_RECORD || !result->is_const))
        step->result = add_value(planning, step, result, result->spelling, false);
    *LIST_PUSH(planning->arena, planning->recipe) = step;
    return step;
}

static bool is_type(const struct api_type *type, const char *base_name, uint64_t pointers) {
    return type->pointers == pointers && strcmp(type->base_name, base_name) == 0;
}

/* Whether the first object that it takes is of this type, and one that its caller can declare. */
static bool works_on(const struct api_function *function, const struct api_type *wanted) {
    FOR_EACH(type, function->parameters)
        if (type->base == BASE_RECORD)
            return wanted->is_declarable && is_type(type, wanted->base_name, 1);
    return false;
}

static bool initializes(const struct api_function *function, const struct api_type *wanted) {
    return works_on(function, wanted) && name_has(function->name, "init initiali*");
}

/* An entry that initializes its object needs no call that does so, and an object in the state of an
 * error takes no input. */
static bool is_useless_before(const struct api_function *maker, const struct api_function *entry,
                              const struct api_type *wanted) {
    return (initializes(entry, wanted) && initializes(maker, wanted)) ||
           (name_has(maker->name, "error failed") && !name_is_status(wanted->base_name));
}

/* Whether it returns such an object, stores one through a pointer, or sets one up. */
static bool makes(const struct api_function *function, const struct api_type *wanted) {
    size_t takes = 0, stores = 0;
    FOR_EACH(type, function->parameters) {
        takes += is_type(type, wanted->base_name, 1);
        stores += is_type(type, wanted->base_name, 2);
    }
    bool is_factory = function->form == CALL_METHOD && !takes &&
                      name_has(function->name, "new create* make build");
    if ((function->form != CALL_FUNCTION && !is_factory) || function_releases(function))
        return false;
    if (takes)
        return takes == 1 && works_on(function, wanted) &&
               name_has(function->name, "init initiali* default*");
    if (function->result.is_const && !wanted->is_const && name_has(function->name, "default*"))
        return false;
    return (stores || is_type(&function->result, wanted->base_name, 1)) &&
           (!wanted->is_declarable ||
            name_has(function->name, "new create* alloc* init* make default*"));
}

/* `is_direct` is false where the object is for another maker. */
static void add_maker(struct planning *planning, const struct api_function *entry,
                      const struct api_type *wanted, bool is_direct) {
    const struct usage *usage = &planning->library->usage;
    const struct api_function *best = NULL;
    struct argument *best_arguments = NULL;
    long best_score = 0;
    FOR_EACH(function, planning->library->api) {
        struct argument *arguments =
            makes(function, wanted) && !is_useless_before(function, entry, wanted) &&
                    (is_direct || name_has(function->name, "default* init*"))
                ? roles_of(planning->arena, function, usage, false)
                : NULL;
        if (!can_call(planning->recipe, function, arguments))
            continue;
        long score =
            USAGE_SCORE * (long)usage_in_order(usage, function->name, entry->name) +
            WORD_SCORE * (long)text_shared_start(function->name, entry->name) -
            (long)strlen(function->name) - WORD_SCORE * (long)function->parameters.count +
            USAGE_SCORE / 2 * (name_has(function->name, "new create* alloc* init* open") > 0);
        if (!best || score > best_score)
            best = function, best_arguments = arguments, best_score = score;
    }
    if (!best_arguments)
        return;
    /* Zeros will not do for an allocator or for settings, where the library has defaults. */
    for (size_t i = 0; i < best->parameters.count; i++) {
        const struct api_type *type = &best->parameters.items[i];
        if (is_direct && best_arguments[i].role == ROLE_OBJECT && !best_arguments[i].constant &&
            !is_type(type, wanted->base_name, 1) && !object_for(planning->recipe, type))
            add_maker(planning, best, type, false);
    }
    add_step(planning, best, STEP_PREPARE, best_arguments);
}

static bool takes_no_pointer(const struct api_function *function) {
    FOR_EACH(type, function->parameters)
        if (type->pointers)
            return false;
    return true;
}

/* What sets up the library as a whole, if any test or example calls it. */
static void add_initializer(struct planning *planning) {
    const struct usage *usage = &planning->library->usage;
    FOR_EACH(function, planning->library->api) {
        struct argument *arguments = NULL;
        if (function->form == CALL_FUNCTION && name_has(function->name, "init initiali*") &&
            !function->result.pointers && function->result.base != BASE_RECORD &&
            takes_no_pointer(function) && usage_in_order(usage, NULL, function->name) &&
            (arguments = roles_of(planning->arena, function, usage, false))) {
            add_step(planning, function, STEP_INITIALIZE, arguments);
            return;
        }
    }
}

static bool is_hazard(struct planning *planning, const struct api_function *function) {
    const char *name = function->name;
    return call_graph_hazard(&planning->library->graph, (struct strings){&name, 1, 0},
                             (struct strings){0});
}

/* The calls on an object that most callers of the entry make before it, and those that set limits.
 */
static void add_settings(struct planning *planning, const struct api_function *entry) {
    const struct usage *usage = &planning->library->usage;
    uint64_t callers = usage_in_order(usage, NULL, entry->name);
    FOR_EACH(function, planning->library->api) {
        const struct api_type *first = function->parameters.items;
        if (!first || first->pointers != 1 || !object_for(planning->recipe, first))
            continue;
        bool is_usual = callers && function->parameters.count == 1 &&
                        name_has(function->name, "support enable use register allow") &&
                        2 * usage_in_order(usage, function->name, entry->name) >= callers;
        bool limits = name_sets_limit(function->name);
        struct argument *arguments = (is_usual || limits) && !is_hazard(planning, function)
                                         ? roles_of(planning->arena, function, usage, false)
                                         : NULL;
        if (can_call(planning->recipe, function, arguments))
            add_step(planning, function, STEP_PREPARE, arguments);
    }
}

/* A result may be read in any way. An object that has taken the input may be told to go on. */
static bool can_follow(const struct recipe *recipe, const struct api_function *function) {
    size_t known = 0;
    bool is_allowed = false;
    if (function->form == CALL_CONSTRUCTOR || function_releases(function) ||
        name_has(function->name,
                 "init* new create* reset set* add remove insert append prepend "
                 "unlink replace ref incref steal detach* lock exit abort swap update merge"))
        return false;
    const struct api_type *first = function->parameters.items;
    if (first && first->base == BASE_RECORD && first->pointers == 1 && first->is_declarable &&
        !object_for(recipe, first) && !strstr(first->base_name, "_IO_FILE"))
        return false;
    FOR_EACH(type, function->parameters) {
        const struct value *value = type->pointers == 1 ? object_for(recipe, type) : NULL;
        if (!value || (value->is_stored && name_is_status(value->base_name)))
            continue;
        if (known++ && !(type->is_const && first->is_const) && value == object_for(recipe, first))
            return false; /* it would change an object while it reads the same one */
        is_allowed |=
            (value->step == recipe->entry && !value->is_stored) || type->is_const ||
            name_reads(function->name) ||
            name_has(function->name, "next process finish final get extract print* dump*");
    }
    return known && is_allowed && strcmp(function->name, recipe->entry->function->name) != 0;
}

/* Zeros are no valid state of a type that the library hands out. */
static bool is_handed_out(const struct api *api, const struct api_type *wanted) {
    FOR_EACH(function, *api) {
        if (is_type(&function->result, wanted->base_name, 1) &&
            name_has(function->name, "new create* alloc* open* load* parse*"))
            return true;
        FOR_EACH(type, function->parameters)
            if (is_type(type, wanted->base_name, 2) && !function_releases(function))
                return true;
    }
    return false;
}

/* What runs a pattern that the entry has compiled gets the input again, as its subject. Nobody
 * reads where it matched. NULL for any other function. */
static struct argument *matcher_roles(struct planning *planning,
                                      const struct api_function *function) {
    struct argument *arguments =
        name_has(function->name, "match* search* exec* regexec")
            ? roles_of(planning->arena, function, &planning->library->usage, true)
            : NULL;
    for (size_t i = 0; arguments && i < function->parameters.count; i++) {
        const struct api_type *type = &function->parameters.items[i];
        enum parameter_role role = arguments[i].role;
        bool is_at_hand =
            role == ROLE_BYTES || (role == ROLE_TEXT && role == planning->recipe->input);
        if (role_is_input(role) && !(is_at_hand && type->is_const))
            return NULL;
        if (role == ROLE_OBJECT && type->is_declarable && !type->is_reference &&
            is_handed_out(&planning->library->api, type) && !object_for(planning->recipe, type))
            arguments[i].constant = "NULL";
    }
    return arguments;
}

static void add_followers(struct planning *planning, const struct map *reached) {
    struct arena *arena = planning->arena;
    struct call_graph *graph = &planning->library->graph;
    const struct api *api = &planning->library->api;
    struct strings calls = recipe_calls(arena, planning->recipe);
    struct argument **possible =
        (struct argument **)arena_take(arena, (api->count + 1) * sizeof *possible);
    bool *chosen = arena_take(arena, api->count + 1);
    for (size_t i = 0; i < api->count; i++) {
        const struct api_function *function = &api->items[i];
        if (!can_follow(planning->recipe, function) || is_hazard(planning, function))
            continue;
        struct argument *arguments = matcher_roles(planning, function);
        if (!arguments)
            arguments = roles_of(arena, function, &planning->library->usage, false);
        possible[i] = can_call(planning->recipe, function, arguments) ? arguments : NULL;
    }
    for (size_t round = 0; round < MAX_FOLLOWERS; round++) {
        uint64_t before = call_graph_weight(graph, calls, reached);
        double most = (double)max_count(LEAST_LINES, before / LEAST_SHARE);
        size_t best = SIZE_MAX;
        strings_add(arena, &calls, "");
        for (size_t i = 0; i < api->count; i++) {
            calls.items[calls.count - 1] = api->items[i].name;
            double gain =
                possible[i] ? (double)(call_graph_weight(graph, calls, reached) - before) : 0;
            if (strcmp(api->items[i].file, planning->recipe->entry->function->file) != 0)
                gain *= other_header_factor;
            if (gain > most)
                most = gain, best = i;
        }
        if (best == SIZE_MAX)
            break;
        calls.items[calls.count - 1] = api->items[best].name;
        chosen[best] = true;
    }
    /* Headers tend to list functions in the order in which they are called. */
    for (size_t i = 0; i < api->count; i++)
        if (chosen[i] && possible[i])
            add_step(planning, &api->items[i], STEP_FOLLOW, possible[i])->repeats =
                name_has(api->items[i].name, "next scan token event");
}

struct recipe *recipe_for(struct arena *arena, struct library *library,
                          const struct api_function *entry, const struct map *reached) {
    struct argument *arguments = roles_of(arena, entry, &library->usage, true);
    if (!arguments || function_releases(entry))
        return NULL;
    struct recipe *recipe = arena_take(arena, sizeof *recipe);
    struct planning planning = {arena, library, recipe};
    add_initializer(&planning);
    for (size_t i = 0; i < entry->parameters.count; i++) {
        const struct api_type *type = &entry->parameters.items[i];
        if (arguments[i].role == ROLE_OBJECT && !arguments[i].constant && !object_for(recipe, type))
            add_maker(&planning, entry, type, true);
        if (arguments[i].role == ROLE_OBJECT && !arguments[i].constant && !i &&
            !library->api.is_cxx && !object_for(recipe, type) && is_handed_out(&library->api, type))
            return NULL;
        if (role_is_input(arguments[i].role))
            recipe->input = arguments[i].role;
    }
    if (!can_call(recipe, entry, arguments))
        return NULL;
    add_settings(&planning, entry);
    recipe->entry = add_step(&planning, entry, STEP_ENTER, arguments);
    add_followers(&planning, reached);
    return recipe;
}

struct strings recipe_calls(struct arena *arena, const struct recipe *recipe) {
    struct strings names = {0};
    FOR_EACH(step, *recipe)
        if (!(*step)->is_removed)
            strings_add(arena, &names, (*step)->function->name);
    return names;
}

bool recipe_misses_a_function(const struct recipe *recipe) {
    FOR_EACH(value, recipe->values) {
        const struct api_function *release = (*value)->releases.items[(*value)->release].function;
        if (release && release->is_missing)
            return true;
    }
    FOR_EACH(step, *recipe)
        if ((*step)->function->is_missing)
            return true;
    return false;
}
