/* What the files behind script.h share. These raise Lua's errors. */
#ifndef FUZZGATE_MODEL_SCRIPT_PARTS_H
#define FUZZGATE_MODEL_SCRIPT_PARTS_H

#include "model/script.h"

#include <lauxlib.h>
#include <lua.h>

static inline struct script *script_of(lua_State *lua) {
    return *(struct script **)lua_getextraspace(lua);
}

/* script_values.c. NULL is nil. */
void script_push(lua_State *lua, const struct value *value);
const struct value *script_take(lua_State *lua, int index);
/* Makes the table on top a JSON list, even when it is empty. */
void script_mark_list(lua_State *lua);
void script_add_values(lua_State *lua);

void script_add_declarations(lua_State *lua);
void script_add_generators(lua_State *lua);

#endif
