#include "kinds/model/player/script_values.h"

#include "kinds/model/player/value_text.h"

#include <math.h>

static const char list_type[] = "list", number_type[] = "number of JSON";

void script_mark_list(lua_State *lua) {
    luaL_setmetatable(lua, list_type);
}

static void push_number(lua_State *lua, struct bytes text) {
    size_t converted = lua_stringtonumber(lua, lua_pushlstring(lua, text.data, text.size));
    if (converted &&
        (lua_isinteger(lua, -1) || (!number_is_integer(text) && isfinite(lua_tonumber(lua, -1))))) {
        lua_remove(lua, -2);
        return;
    }
    lua_pop(lua, converted ? 2 : 1);
    memcpy(lua_newuserdatauv(lua, text.size, 0), text.data, text.size);
    luaL_setmetatable(lua, number_type);
}

void script_push(lua_State *lua, const struct value *value) {
    luaL_checkstack(lua, 4, NULL);
    if (!value) {
        lua_pushnil(lua);
    } else if (value->type == VALUE_NULL) {
        lua_pushlightuserdata(lua, NULL);
    } else if (value->type == VALUE_BOOLEAN) {
        lua_pushboolean(lua, *value->text.data == 't');
    } else if (value->type == VALUE_NUMBER) {
        push_number(lua, value->text);
    } else if (value->type == VALUE_STRING) {
        lua_pushlstring(lua, value->text.data, value->text.size);
    } else if (value->type == VALUE_LIST) {
        lua_createtable(lua, (int)value->count, 0);
        for (size_t i = 0; i < value->count; i++) {
            script_push(lua, value->items[i].value);
            lua_rawseti(lua, -2, (lua_Integer)i + 1);
        }
        script_mark_list(lua);
    } else {
        lua_createtable(lua, 0, (int)value->count);
        for (size_t i = 0; i < value->count; i++) {
            lua_pushlstring(lua, value->items[i].key.data, value->items[i].key.size);
            script_push(lua, value->items[i].value);
            lua_rawset(lua, -3);
        }
    }
}

static struct bytes take_text(lua_State *lua, int index) {
    struct bytes text = {lua_touserdata(lua, index), lua_rawlen(lua, index)};
    text.data = text.data ? text.data : lua_tostring(lua, index);
    return (struct bytes){arena_copy(script_of(lua)->arena, text), text.size};
}

static bool is_marked_list(lua_State *lua, int index) {
    if (!lua_getmetatable(lua, index))
        return false;
    luaL_getmetatable(lua, list_type);
    bool marked = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    return marked;
}

static const struct value *take(lua_State *lua, int index, int depth);

static const struct value *take_table(lua_State *lua, int index, int depth) {
    struct arena *arena = script_of(lua)->arena;
    size_t length = lua_rawlen(lua, index), keys = 0;
    struct value *value =
        value_new(arena, length || is_marked_list(lua, index) ? VALUE_LIST : VALUE_OBJECT);
    if (depth >= VALUE_MAX_DEPTH / 2)
        luaL_error(lua, "a table holds itself, or is nested too deeply to be sent");
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1), keys++)
        if (value->type == VALUE_OBJECT && lua_type(lua, -2) == LUA_TSTRING)
            value_add(arena, value, take_text(lua, -2), take(lua, lua_gettop(lua), depth + 1));
    for (size_t i = 1; i <= length && lua_rawgeti(lua, index, (lua_Integer)i) != LUA_TNIL;
         i++, lua_pop(lua, 1))
        value_put(arena, value, "", take(lua, lua_gettop(lua), depth + 1));
    if (value->count != keys)
        luaL_error(lua,
                   "a table is neither a list without gaps nor an object with strings for keys");
    if (value->type == VALUE_OBJECT)
        value_sort(value);
    return value;
}

static const struct value *take(lua_State *lua, int index, int depth) {
    struct arena *arena = script_of(lua)->arena;
    luaL_checkstack(lua, 4, NULL);
    switch (lua_type(lua, index)) {
    case LUA_TNONE:
    case LUA_TNIL:
        return NULL;
    case LUA_TLIGHTUSERDATA:
        return &value_null;
    case LUA_TBOOLEAN:
        return lua_toboolean(lua, index) ? &value_true : &value_false;
    case LUA_TSTRING:
        return value_scalar(arena, VALUE_STRING, take_text(lua, index));
    case LUA_TUSERDATA:
        return value_scalar(arena, VALUE_NUMBER, take_text(lua, index));
    case LUA_TTABLE:
        return take_table(lua, index, depth);
    case LUA_TNUMBER:
        if (lua_isinteger(lua, index))
            return value_integer(arena, lua_tointeger(lua, index));
        if (isfinite(lua_tonumber(lua, index)))
            return value_real(arena, lua_tonumber(lua, index));
    }
    luaL_error(lua, "JSON cannot hold %s", luaL_tolstring(lua, index, NULL));
    return NULL;
}

const struct value *script_take(lua_State *lua, int index) {
    return take(lua, lua_absindex(lua, index), 0);
}

static int json_list(lua_State *lua) {
    if (lua_isnoneornil(lua, 1))
        lua_newtable(lua);
    luaL_checktype(lua, -1, LUA_TTABLE);
    script_mark_list(lua);
    return 1;
}

static int json_decode(lua_State *lua) {
    const char *why;
    luaL_checktype(lua, 1, LUA_TSTRING);
    const struct value *value = value_parse(script_of(lua)->arena, take_text(lua, 1), &why);
    if (!value)
        return luaL_error(lua, "it is not JSON: %s", why);
    script_push(lua, value);
    return 1;
}

static int json_encode(lua_State *lua) {
    const struct value *value = script_take(lua, 1);
    lua_pushstring(lua, value ? value_print(script_of(lua)->arena, value, SIZE_MAX) : NULL);
    return 1;
}

static int json_equal(lua_State *lua) {
    lua_pushboolean(lua, value_equal(script_take(lua, 1), script_take(lua, 2)));
    return 1;
}

void script_add_values(lua_State *lua) {
    static const luaL_Reg functions[] = {{"list", json_list},
                                         {"decode", json_decode},
                                         {"encode", json_encode},
                                         {"equal", json_equal},
                                         {0}};
    luaL_newmetatable(lua, list_type);
    luaL_newmetatable(lua, number_type);
    luaL_setfuncs(lua, (const luaL_Reg[]){{"__eq", json_equal}, {"__tostring", json_encode}, {0}},
                  0);
    luaL_newlib(lua, functions);
    script_push(lua, &value_null);
    lua_setfield(lua, -2, "null");
    lua_setglobal(lua, "json");
    lua_pop(lua, 2);
}
