#include "kinds/model/player/script.h"

#include "kinds/model/player/script_functions.h"

#include <lualib.h>
#include <stdlib.h>

enum { INSTRUCTIONS_PER_TICK = 100000, MAX_TICKS = 500, MEMORY_MAX_BYTES = 1 << 29 };
enum { MAX_CALLS = 10000 };

/* Lua's own order changes from one process to the next, and the steps would change with it. */
static const char ordered_pairs[] =
    "local next, type, sort = next, type, table.sort\n"
    "local function before(a, b)\n"
    "  if type(a) ~= type(b) then return type(a) < type(b) end\n"
    "  if type(a) == 'number' or type(a) == 'string' then return a < b end\n"
    "  return tostring(a) < tostring(b)\n"
    "end\n"
    "function pairs(t)\n"
    "  if type(t) ~= 'table' then error('pairs needs a table, not ' .. type(t), 2) end\n"
    "  local keys, i = {}, 0\n"
    "  for key in next, t do keys[#keys + 1] = key end\n"
    "  sort(keys, before)\n"
    "  return function()\n"
    "    repeat i = i + 1 until keys[i] == nil or t[keys[i]] ~= nil\n"
    "    return keys[i], t[keys[i]]\n"
    "  end\n"
    "end\n";

static void *allocate(void *context, void *block, size_t before, size_t size) {
    struct script *script = context;
    size_t total = script->memory - (block ? before : 0) + size;
    if (total > MEMORY_MAX_BYTES)
        return NULL;
    script->memory = total;
    if (size)
        return memory_resize(block, size);
    free(block);
    return NULL;
}

/* Past the limit every instruction fails, so that no `pcall` can hold the error. */
static void count_tick(lua_State *lua, lua_Debug *event) {
    (void)event;
    if (++script_of(lua)->ticks < MAX_TICKS)
        return;
    lua_sethook(lua, count_tick, LUA_MASKCOUNT, 1);
    lua_pushfstring(lua, "the model does not return: it is still running after %d instructions",
                    MAX_TICKS * INSTRUCTIONS_PER_TICK);
    lua_error(lua);
}

/* Gives every error the file and the line, once. */
static int place_error(lua_State *lua) {
    const char *message = luaL_tolstring(lua, 1, NULL);
    lua_Debug frame;
    for (int level = 1; lua_getstack(lua, level, &frame) && lua_getinfo(lua, "Sln", &frame);
         level++) {
        if (level == 1)
            script_of(lua)->asserted =
                frame.name && *frame.what == 'C' &&
                (strcmp(frame.name, "assert") == 0 || strcmp(frame.name, "error") == 0);
        if (frame.currentline <= 0 || *frame.source != '@')
            continue;
        if (!strstr(message, frame.short_src))
            lua_pushfstring(lua, "%s:%d: %s", frame.short_src, frame.currentline, message);
        break;
    }
    return 1;
}

static bool protect(struct script *script, lua_CFunction work, void *context, struct error *error) {
    lua_State *lua = script->lua;
    script->ticks = 0;
    script->asserted = false;
    lua_sethook(lua, count_tick, LUA_MASKCOUNT, INSTRUCTIONS_PER_TICK);
    lua_pushcfunction(lua, place_error);
    lua_pushcfunction(lua, work);
    lua_pushlightuserdata(lua, context);
    if (script->running)
        *script->running = 1;
    int status = lua_pcall(lua, 1, 0, 1);
    script->is_at_fault = status != LUA_OK;
    script->out_of_memory = status == LUA_ERRMEM;
    if (script->running)
        *script->running = 0;
    if (status != LUA_OK)
        error_refuse(error, "fix the model", "%s", lua_tostring(lua, -1));
    lua_settop(lua, 0);
    return status == LUA_OK;
}

static int load(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    struct script *script = script_of(lua);
    for (size_t i = 0; i < LENGTH(libraries); i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    script_add_values(lua);
    script_add_functions(lua);
    lua_newtable(lua);
    script->tables = luaL_ref(lua, LUA_REGISTRYINDEX);
    if (luaL_dostring(lua, ordered_pairs) ||
        luaL_dostring(lua, lua_pushfstring(lua, "math.randomseed(%I)",
                                           (lua_Integer)(rng_next(&script->rng) >> 1))) ||
        luaL_loadfilex(lua, script->path, "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 0);
    model_complete(&script->model);
    return 0;
}

static bool check_whole(const struct script *script, struct error *error) {
    const struct model *model = &script->model;
    if (!model->actions.count)
        return error_refuse(error, "add one, such as action(\"task.create\", {})",
                            "%s declares no action", script->path);
    FOR_EACH(action, model->actions)
        if (action->on && !rule_is_given(model->observe) && !model_remembers(model, action->on))
            return error_refuse(error,
                                "name the method that returns it: model {observe = \"...\"}; or "
                                "give the action that creates its entities `makes`",
                                "%s: the action %s has `on`, but there is no state to look in",
                                script->path, action->name);
    return true;
}

bool script_open(struct script *script, const char *path, uint64_t seed, struct error *error) {
    script->path = path;
    script->model.misses = 0.2;
    script->rng = (struct rng){mix(seed, 1)};
    script->sweep.rng = (struct rng){mix(seed, 2)};
    script->seen.model = &script->model;
    script->arena = &script->lasting;
    script->lua = lua_newstate(allocate, script);
    *(struct script **)lua_getextraspace(script->lua) = script;
    return protect(script, load, NULL, error) && check_whole(script, error);
}

void script_forget(struct script *script) {
    lua_newtable(script->lua);
    lua_rawseti(script->lua, LUA_REGISTRYINDEX, script->tables);
}

static void push_argument(lua_State *lua, const struct value *value) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script_of(lua)->tables);
    if (!value || !value->count || lua_rawgetp(lua, -1, value) == LUA_TNIL) {
        lua_settop(lua, lua_gettop(lua) - (value && value->count));
        script_push(lua, value);
        if (value && value->count) {
            lua_pushvalue(lua, -1);
            lua_rawsetp(lua, -3, value);
        }
    }
    lua_remove(lua, -2);
}

/* Gives the result, or nil and the error. */
static int call(lua_State *lua) {
    struct script *script = script_of(lua);
    const struct value *result, *error;
    if (!script->caller)
        return luaL_error(lua, "`call` works only while `setup` or `observe` runs");
    luaL_checktype(lua, 1, LUA_TSTRING);
    luaL_argcheck(lua, lua_isnoneornil(lua, 2) || lua_istable(lua, 2), 2, "params are a table");
    if (++script->calls > MAX_CALLS)
        return luaL_error(lua, "the model does not return: it has made %d calls", MAX_CALLS);
    const struct value *method = script_take(lua, 1), *params = script_take(lua, 2);
    if (script->running)
        *script->running = 0;
    bool goes_on = script->caller->call(script->caller->context, method,
                                        params ? params : &value_empty_object, &result, &error);
    if (script->running)
        *script->running = 1;
    if (!goes_on)
        return luaL_error(lua, "the call has failed");
    script_push(lua, result);
    if (!result)
        script_push(lua, error);
    return result ? 1 : 2;
}

struct question {
    struct rule rule;
    const struct value *const *arguments;
    struct answer *answer;
    bool returned;
};

static int ask(lua_State *lua) {
    struct question *question = lua_touserdata(lua, 1);
    lua_Debug function;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, question->rule.function);
    lua_pushvalue(lua, -1);
    lua_getinfo(lua, ">u", &function);
    /* Turning the state into tables is slow, and most functions do not look at it. */
    int count = function.isvararg || function.nparams > 3 ? 3 : function.nparams;
    for (int i = 0; i < count; i++)
        if (i == 0 && script_of(lua)->caller)
            lua_pushcfunction(lua, call);
        else
            push_argument(lua, question->arguments[i]);
    lua_call(lua, count, LUA_MULTRET);
    question->returned = true;
    question->answer->count =
        smaller((size_t)lua_gettop(lua) - 1, LENGTH(question->answer->values));
    for (size_t i = 0; i < question->answer->count; i++)
        question->answer->values[i] = script_take(lua, (int)i + 2);
    return 0;
}

bool script_ask(struct script *script, struct arena *arena, struct rule rule,
                const struct value *const arguments[3], struct answer *answer,
                struct error *error) {
    struct question question = {rule, arguments, answer};
    *answer = (struct answer){rule.constant != NULL, {rule.constant}};
    script->arena = arena;
    if (!rule.function || protect(script, ask, &question, error))
        return true;
    answer->asserted = script->asserted;
    /* Lua gives no place for these errors. */
    return (question.returned || script->out_of_memory) && script_blame(script, rule, error);
}

bool script_ask_calling(struct script *script, struct arena *arena, struct rule rule,
                        const struct caller *caller, struct answer *answer, struct error *error) {
    script->caller = caller;
    script->calls = 0;
    script->sweep.rng = (struct rng){0};
    bool ok = script_ask(script, arena, rule, (const struct value *[3]){0}, answer, error);
    script->caller = NULL;
    return ok;
}

bool script_blame(struct script *script, struct rule rule, struct error *error) {
    lua_Debug function;
    script->is_at_fault = true;
    error_hint(error, "fix the model");
    if (!rule.function)
        return error_locate(error, "%s", script->path);
    lua_rawgeti(script->lua, LUA_REGISTRYINDEX, rule.function);
    lua_getinfo(script->lua, ">S", &function);
    return error_locate(error, "%s:%d", function.short_src, function.linedefined);
}
