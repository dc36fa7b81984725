#include "kinds/model/player/script_functions.h"

#include "base/text.h"
#include "kinds/model/board.h"
#include "kinds/model/player/script_generators.h"

enum option_type {
    OPTION_TEXT,
    OPTION_NAMES,
    OPTION_TEXTS,
    OPTION_NUMBER,
    OPTION_FLAG,
    OPTION_CHOICE,
    OPTION_CALLS,
    OPTION_FUNCTION,
    OPTION_RULE
};

struct option {
    const char *name;
    enum option_type type;
    size_t offset;
    double least, most;
    const char *const *choices;
};

#define OPTION(owner, field, ...)                                                                  \
    {#field, .offset = offsetof(struct owner, field), .type = __VA_ARGS__}

static const struct option model_options[] = {
    OPTION(model, reset, OPTION_TEXT),
    OPTION(model, setup, OPTION_CALLS),
    OPTION(model, observe, OPTION_CALLS),
    OPTION(model, id, OPTION_TEXT),
    OPTION(model, actor, OPTION_TEXT),
    OPTION(model, key, OPTION_TEXT),
    OPTION(model, actors, OPTION_NAMES),
    OPTION(model, ids, OPTION_NAMES),
    OPTION(model, mask, OPTION_NAMES),
    OPTION(model, request, OPTION_FUNCTION),
    OPTION(model, group, OPTION_FUNCTION),
    OPTION(model, misses, OPTION_NUMBER, .most = 0.9),
    OPTION(model, tolerance, OPTION_NUMBER, .most = 1),
    OPTION(model, errors, OPTION_CHOICE,
           .choices = (const char *const[]){"code", "text", "none", NULL}),
    OPTION(model, big_integers, OPTION_FLAG),
    OPTION(model, http, OPTION_FLAG),
    OPTION(model, openapi, OPTION_TEXT),
    OPTION(model, prefix, OPTION_TEXT),
    OPTION(model, headers, OPTION_TEXTS),
    OPTION(model, links, OPTION_TEXTS),
    {0},
};

static const struct option action_options[] = {
    OPTION(action, on, OPTION_TEXT),
    OPTION(action, id, OPTION_TEXT),
    OPTION(action, actor, OPTION_TEXT),
    OPTION(action, key, OPTION_TEXT),
    OPTION(action, makes, OPTION_TEXT),
    OPTION(action, drops, OPTION_FLAG),
    OPTION(action, when, OPTION_RULE),
    OPTION(action, by, OPTION_RULE),
    OPTION(action, args, OPTION_RULE),
    OPTION(action, weight, OPTION_NUMBER, .least = 1e-6, .most = 1e6),
    OPTION(action, min_accepted, OPTION_NUMBER, .most = 1e12),
    OPTION(action, hold, OPTION_TEXT),
    {0},
};

static const char *take_name(lua_State *lua, int index, const char *what) {
    if (lua_type(lua, index) != LUA_TSTRING || !*lua_tostring(lua, index))
        luaL_error(lua, "%s must be a string that is not empty", what);
    return arena_copy(&script_of(lua)->lasting, bytes_of(lua_tostring(lua, index)));
}

static const struct value *take_names(lua_State *lua, const char *what) {
    const struct value *list = script_take(lua, -1);
    bool valid = value_is(list, VALUE_LIST) || value_equal(list, &value_empty_object);
    for (size_t i = 0; valid && i < list->count; i++)
        valid = list->items[i].value->type == VALUE_STRING;
    if (!valid)
        luaL_error(lua, "%s must be a list of strings, like {\"a\", \"b\"}", what);
    return valid && list->count ? list : NULL;
}

static const struct value *take_texts(lua_State *lua, const char *what) {
    const struct value *object = script_take(lua, -1);
    bool valid = value_is(object, VALUE_OBJECT);
    for (size_t i = 0; valid && i < object->count; i++)
        valid = object->items[i].value->type == VALUE_STRING;
    if (!valid)
        luaL_error(lua, "%s must be a table of names and strings, like {a = \"b\"}", what);
    return object;
}

static struct rule take_rule(lua_State *lua, int index, const char *what, bool constant_too) {
    if (lua_isfunction(lua, index)) {
        lua_pushvalue(lua, index);
        return (struct rule){luaL_ref(lua, LUA_REGISTRYINDEX), NULL};
    }
    if (!constant_too || !lua_istable(lua, index))
        luaL_error(lua, "%s must be a function%s", what, constant_too ? " or a table" : "");
    return (struct rule){0, script_take(lua, index)};
}

static bool is_method(const struct value *value) {
    return value_is(value, VALUE_STRING) && value->text.size;
}

/* Each call becomes an object with its method and its params. */
static struct rule take_calls(lua_State *lua, const char *what) {
    struct arena *arena = script_of(lua)->arena;
    if (lua_isfunction(lua, -1))
        return take_rule(lua, -1, what, false);
    const struct value *given = script_take(lua, -1);
    bool several = given->type == VALUE_LIST || given->type == VALUE_OBJECT;
    struct value *calls = value_new(arena, several ? given->type : VALUE_LIST);
    for (size_t i = 0; i < (several ? given->count : 1); i++) {
        struct field item = several ? given->items[i] : (struct field){bytes_of(""), given};
        bool listed = item.value->type == VALUE_LIST && item.value->count && item.value->count <= 2;
        const struct value *method = listed ? item.value->items[0].value : item.value,
                           *params = listed && item.value->count == 2 ? item.value->items[1].value
                                                                      : &value_empty_object;
        if (!is_method(method) || !value_is_container(params))
            luaL_error(lua,
                       "%s must be a method, a function, or a table of calls like "
                       "{\"user.list\", {\"task.list\", {all = true}}}",
                       what);
        value_add(arena, calls, item.key, OBJECT(arena, {"method", method}, {"params", params}));
    }
    return (struct rule){0, calls->count ? calls : NULL};
}

static void read_option(lua_State *lua, const struct option *option, void *field) {
    const char *what = arena_printf(script_of(lua)->arena, "`%s`", option->name);
    switch (option->type) {
    case OPTION_TEXT:
        *(const char **)field = take_name(lua, -1, what);
        break;
    case OPTION_NAMES:
        *(const struct value **)field = take_names(lua, what);
        break;
    case OPTION_TEXTS:
        *(const struct value **)field = take_texts(lua, what);
        break;
    case OPTION_NUMBER:
        *(double *)field = lua_tonumber(lua, -1);
        if (lua_type(lua, -1) != LUA_TNUMBER ||
            !(*(double *)field >= option->least && *(double *)field <= option->most))
            luaL_error(lua, "%s must be a number from %f to %f", what, option->least, option->most);
        break;
    case OPTION_FLAG:
        *(bool *)field = lua_toboolean(lua, -1);
        if (!lua_isboolean(lua, -1))
            luaL_error(lua, "%s must be true or false", what);
        break;
    case OPTION_CHOICE:
        if ((*(int *)field = text_index(take_name(lua, -1, what), option->choices)) < 0)
            luaL_error(lua, "%s cannot be '%s'; did you mean '%s'?", what, lua_tostring(lua, -1),
                       text_nearest(lua_tostring(lua, -1), option->choices));
        break;
    case OPTION_CALLS:
        *(struct rule *)field = take_calls(lua, what);
        break;
    default:
        *(struct rule *)field = take_rule(lua, -1, what, option->type == OPTION_RULE);
    }
}

static void read_options(lua_State *lua, int table, const struct option *options, void *into) {
    struct strings names = {0};
    luaL_checktype(lua, table, LUA_TTABLE);
    for (const struct option *option = options; option->name; option++)
        strings_add(script_of(lua)->arena, &names, option->name);
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        const char *key = take_name(lua, -2, "a key");
        int index = text_index(key, names.items);
        if (index < 0)
            luaL_error(lua, "unknown key '%s'; did you mean '%s'?", key,
                       text_nearest(key, names.items));
        read_option(lua, &options[index], (char *)into + options[index].offset);
    }
}

static struct script *loading_script(lua_State *lua) {
    struct script *script = script_of(lua);
    if (script->arena != &script->lasting)
        luaL_error(lua,
                   "declarations belong at the top of the file, not in a function that runs later");
    return script;
}

static int declare_model(lua_State *lua) {
    struct script *script = loading_script(lua);
    if (script->declared)
        return luaL_error(lua, "`model` is called twice");
    script->declared = true;
    read_options(lua, 1, model_options, &script->model);
    return 0;
}

static int declare_action(lua_State *lua) {
    struct script *script = loading_script(lua);
    struct model *model = &script->model;
    struct action action = {take_name(lua, 1, "an action's name"), .weight = 1};
    for (size_t i = 0; i < model->actions.count; i++)
        if (strcmp(model->actions.items[i].name, action.name) == 0)
            return luaL_error(lua, "the action %s is declared twice", action.name);
    if (model->actions.count == MAX_ACTIONS)
        return luaL_error(lua, "a model has at most %d actions", MAX_ACTIONS);
    if (!lua_isnoneornil(lua, 2))
        read_options(lua, 2, action_options, &action);
    if (value_is(action.when.constant, VALUE_LIST))
        return luaL_error(lua, "`when` must name fields, like {status = \"open\"}");
    if (action.drops && !action.on)
        return luaL_error(lua, "`drops` needs `on`, the list that loses the entity");
    *LIST_PUSH(&script->lasting, &model->actions) = action;
    return 0;
}

static int declare_invariant(lua_State *lua) {
    struct script *script = loading_script(lua);
    bool named = !lua_isfunction(lua, 1);
    struct invariant invariant = {
        named ? take_name(lua, 1, "an invariant's name")
              : arena_printf(&script->lasting, "number %zu", script->model.invariants.count + 1),
        take_rule(lua, 1 + named, "an invariant's check", false)};
    *LIST_PUSH(&script->lasting, &script->model.invariants) = invariant;
    return 0;
}

void script_add_functions(lua_State *lua) {
    script_add_generators(lua);
    lua_register(lua, "model", declare_model);
    lua_register(lua, "action", declare_action);
    lua_register(lua, "invariant", declare_invariant);
}
