#include "kinds/model/player/script_generators.h"

#include "kinds/model/player/generate_patch.h"

enum { USUAL_DEPTH = 3, MAX_DEPTH = 8, USUAL_ITEMS = 4, MAX_ITEMS = 1 << 16, SWEPT_ITEMS = 64 };
enum { USUAL_CHARACTERS = 300, EDGE_RARITY = 6 };

struct draw script_draw(lua_State *lua) {
    struct script *script = script_of(lua);
    lua_Debug caller = {0};
    /* The set-up has to be the same in every episode and every replay. */
    if (script->caller)
        return (struct draw){script->arena, &script->sweep.rng, &script->model};
    if (lua_getstack(lua, 1, &caller))
        lua_getinfo(lua, "l", &caller);
    return (struct draw){script->arena,  &script->sweep.rng,
                         &script->model, &script->sweep,
                         &script->seen,  sweep_site(&script->sweep, (uint64_t)caller.currentline)};
}

static int give(lua_State *lua, const struct value *value) {
    script_push(lua, value);
    return 1;
}

static int gen_json(lua_State *lua) {
    lua_Integer depth = luaL_optinteger(lua, 1, USUAL_DEPTH);
    luaL_argcheck(lua, depth >= 0 && depth <= MAX_DEPTH, 1, "the depth is from 0 to 8");
    return give(lua, draw_json(script_draw(lua), (size_t)depth));
}

static int gen_patch(lua_State *lua) {
    luaL_argcheck(lua, !lua_isnoneornil(lua, 1), 1, "the document is nil");
    script_of(lua)->patched = script_take(lua, 1);
    return give(lua, draw_patch(script_draw(lua), script_of(lua)->patched));
}

/* Reads the bounds of a length from the arguments at `first`. */
static void take_lengths(lua_State *lua, int first, lua_Integer usual_span, size_t lengths[2]) {
    lua_Integer least = luaL_optinteger(lua, first, 0),
                most = luaL_optinteger(lua, first + 1, least % MAX_ITEMS + usual_span);
    luaL_argcheck(lua, least >= 0 && least <= most && most <= MAX_ITEMS, first,
                  "lengths are from 0 to 65536, the least first");
    lengths[0] = (size_t)least;
    lengths[1] = (size_t)most;
}

static int gen_string(lua_State *lua) {
    size_t lengths[2];
    lua_settop(lua, lua_gettop(lua) == 2 ? 2 : 0);
    take_lengths(lua, 1, USUAL_CHARACTERS, lengths);
    return give(lua, draw_string_between(script_draw(lua), lengths[0], lengths[1]));
}

static int gen_number(lua_State *lua) {
    return give(lua, draw_number(script_draw(lua)));
}

/* Each of a few choices is an edge case. */
static size_t draw_choice(struct draw draw, size_t choices) {
    size_t edge = draw_edge(draw, choices <= SWEPT_ITEMS ? choices : 0, EDGE_RARITY);
    return edge != SIZE_MAX ? edge : rng_below(draw.rng, choices);
}

static int gen_bool(lua_State *lua) {
    lua_pushboolean(lua, (int)draw_choice(script_draw(lua), 2));
    return 1;
}

static int gen_int(lua_State *lua) {
    lua_Integer low = luaL_checkinteger(lua, 1), high = luaL_checkinteger(lua, 2);
    luaL_argcheck(lua, low <= high, 2, "it is less than the first");
    lua_pushinteger(lua, draw_integer(script_draw(lua), low, high));
    return 1;
}

static int gen_pick(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_rawgeti(lua, 1, 1 + (lua_Integer)draw_choice(script_draw(lua), lua_rawlen(lua, 1)));
    return 1;
}

static int gen_subset(lua_State *lua) {
    enum { NO_ITEM, ONE_ITEM, ALL_ITEMS, EDGES };
    luaL_checktype(lua, 1, LUA_TTABLE);
    struct draw draw = script_draw(lua);
    size_t length = lua_rawlen(lua, 1), edge = draw_edge(draw, EDGES, EDGE_RARITY),
           one = rng_below(draw.rng, length);
    lua_newtable(lua);
    for (size_t i = 0; i < length; i++)
        if (edge == SIZE_MAX ? rng_one_in(draw.rng, 2)
                             : edge == ALL_ITEMS || (edge == ONE_ITEM && i == one)) {
            lua_rawgeti(lua, 1, (lua_Integer)i + 1);
            lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
        }
    script_mark_list(lua);
    return 1;
}

static int gen_list(lua_State *lua) {
    size_t lengths[2];
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    take_lengths(lua, 2, USUAL_ITEMS, lengths);
    struct draw draw = script_draw(lua);
    size_t edge = draw_edge(draw, LENGTH(lengths), EDGE_RARITY),
           count = edge != SIZE_MAX ? lengths[edge]
                                    : lengths[0] + rng_below(draw.rng, lengths[1] - lengths[0] + 1);
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 0, 1);
        lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    }
    script_mark_list(lua);
    return 1;
}

static int gen_maybe(lua_State *lua) {
    lua_settop(lua, 1);
    if (draw_choice(script_draw(lua), 3) == 0)
        lua_pushnil(lua);
    return 1;
}

static int gen_seen(lua_State *lua) {
    struct bytes key = {NULL, 0};
    key.data = luaL_checklstring(lua, 1, &key.size);
    struct draw draw = script_draw(lua);
    return give(lua, seen_in_field(&script_of(lua)->seen, draw.rng, key));
}

void script_add_generators(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"json", gen_json}, {"patch", gen_patch}, {"string", gen_string}, {"number", gen_number},
        {"bool", gen_bool}, {"int", gen_int},     {"pick", gen_pick},     {"subset", gen_subset},
        {"list", gen_list}, {"maybe", gen_maybe}, {"seen", gen_seen},     {0}};
    luaL_newlib(lua, functions);
    lua_setglobal(lua, "gen");
}
