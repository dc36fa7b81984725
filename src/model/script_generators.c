/* The table `gen`. */
#include "model/generate.h"
#include "model/script_parts.h"

enum { USUAL_DEPTH = 3, MAX_DEPTH = 8, USUAL_ITEMS = 4, MAX_ITEMS = 1 << 16 };

static struct draw draw_of(lua_State *lua) {
    struct script *script = script_of(lua);
    return (struct draw){script->arena, &script->rng, &script->model};
}

static int give(lua_State *lua, const struct value *value) {
    script_push(lua, value);
    return 1;
}

static int gen_json(lua_State *lua) {
    lua_Integer depth = luaL_optinteger(lua, 1, USUAL_DEPTH);
    luaL_argcheck(lua, depth >= 0 && depth <= MAX_DEPTH, 1, "the depth is from 0 to 8");
    return give(lua, draw_json(draw_of(lua), (size_t)depth));
}

static int gen_patch(lua_State *lua) {
    luaL_argcheck(lua, !lua_isnoneornil(lua, 1), 1, "the document is nil");
    return give(lua, draw_patch(draw_of(lua), script_take(lua, 1)));
}

static int gen_string(lua_State *lua) {
    return give(lua, draw_string(draw_of(lua)));
}

static int gen_number(lua_State *lua) {
    return give(lua, draw_number(draw_of(lua)));
}

static int gen_bool(lua_State *lua) {
    lua_pushboolean(lua, rng_one_in(draw_of(lua).rng, 2));
    return 1;
}

/* Its ends come more often than their share. */
static int gen_int(lua_State *lua) {
    struct rng *rng = draw_of(lua).rng;
    lua_Integer low = luaL_checkinteger(lua, 1), high = luaL_checkinteger(lua, 2);
    luaL_argcheck(lua, low <= high, 2, "it is less than the first");
    uint64_t span = (uint64_t)high - (uint64_t)low;
    uint64_t step = rng_one_in(rng, 8)   ? span * rng_below(rng, 2)
                    : span == UINT64_MAX ? rng_next(rng)
                                         : rng_below(rng, span + 1);
    uint64_t drawn = (uint64_t)low + step;
    lua_pushinteger(lua, (lua_Integer)drawn);
    return 1;
}

static int gen_pick(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_rawgeti(lua, 1, 1 + (lua_Integer)rng_below(draw_of(lua).rng, lua_rawlen(lua, 1)));
    return 1;
}

static int gen_subset(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_newtable(lua);
    for (lua_Integer i = 1, count = 0; i <= (lua_Integer)lua_rawlen(lua, 1); i++)
        if (rng_one_in(draw_of(lua).rng, 2)) {
            lua_rawgeti(lua, 1, i);
            lua_rawseti(lua, -2, ++count);
        }
    script_mark_list(lua);
    return 1;
}

static int gen_list(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    lua_Integer least = luaL_optinteger(lua, 2, 0),
                most = luaL_optinteger(lua, 3, least % MAX_ITEMS + USUAL_ITEMS);
    luaL_argcheck(lua, least >= 0 && least <= most && most <= MAX_ITEMS, 2,
                  "lengths are from 0 to 65536, the least first");
    lua_Integer count =
        least + (lua_Integer)rng_below(draw_of(lua).rng, (size_t)(most - least + 1));
    lua_newtable(lua);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 0, 1);
        lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    }
    script_mark_list(lua);
    return 1;
}

static int gen_maybe(lua_State *lua) {
    lua_settop(lua, 1);
    if (rng_one_in(draw_of(lua).rng, 3))
        lua_pushnil(lua);
    return 1;
}

void script_add_generators(lua_State *lua) {
    static const luaL_Reg functions[] = {{"json", gen_json},
                                         {"patch", gen_patch},
                                         {"string", gen_string},
                                         {"number", gen_number},
                                         {"bool", gen_bool},
                                         {"int", gen_int},
                                         {"pick", gen_pick},
                                         {"subset", gen_subset},
                                         {"list", gen_list},
                                         {"maybe", gen_maybe},
                                         {0}};
    luaL_newlib(lua, functions);
    lua_setglobal(lua, "gen");
}
