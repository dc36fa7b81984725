#include "model/script_parts.h"

#include "base/text.h"

#include <lualib.h>
#include <stdlib.h>

enum { INSTRUCTIONS_PER_TICK = 100000, MAX_TICKS = 500, MEMORY_MAX_BYTES = 1 << 29 };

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
    bool ok = lua_pcall(lua, 1, 0, 1) == LUA_OK;
    if (script->running)
        *script->running = 0;
    if (!ok) {
        error_usage(error, "%s", lua_tostring(lua, -1));
        error_hint(error, "mend the model");
    }
    lua_settop(lua, 0);
    return ok;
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
    script_add_declarations(lua);
    script_add_generators(lua);
    lua_newtable(lua);
    script->tables = luaL_ref(lua, LUA_REGISTRYINDEX);
    if (luaL_dostring(lua, ordered_pairs) ||
        luaL_dostring(lua, lua_pushfstring(lua, "math.randomseed(%I)",
                                           (lua_Integer)(rng_next(&script->rng) >> 1))) ||
        luaL_loadfilex(lua, script->path, "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 0);
    return 0;
}

static bool check_whole(const struct script *script, struct error *error) {
    const struct model *model = &script->model;
    if (!model->actions.count) {
        error_usage(error, "%s declares no action", script->path);
        return error_hint(error, "add one, such as action(\"task.create\", {})");
    }
    for (size_t i = 0; i < model->actions.count && !model->observe; i++)
        if (model->actions.items[i].on) {
            error_usage(error, "%s: the action %s has `on`, but there is no state to look in",
                        script->path, model->actions.items[i].name);
            return error_hint(error, "name the method that returns it: model {observe = \"...\"}");
        }
    return true;
}

bool script_open(struct script *script, const char *path, uint64_t seed, struct error *error) {
    *script = (struct script){.path = path, .model.misses = 0.2, .rng = {mix(seed, 1)}};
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
    /* Turning the state into tables is dear, and most functions do not look at it. */
    int count = function.isvararg || function.nparams > 3 ? 3 : function.nparams;
    for (int i = 0; i < count; i++)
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
    return question.returned || text_starts(error->message, "not enough memory")
               ? script_blame(script, rule, error)
               : false;
}

bool script_blame(struct script *script, struct rule rule, struct error *error) {
    lua_Debug function;
    error_hint(error, "mend the model");
    if (!rule.function)
        return error_locate(error, "%s", script->path);
    lua_rawgeti(script->lua, LUA_REGISTRYINDEX, rule.function);
    lua_getinfo(script->lua, ">S", &function);
    return error_locate(error, "%s:%d", function.short_src, function.linedefined);
}
