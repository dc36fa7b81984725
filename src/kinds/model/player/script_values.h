/* JSON as Lua sees it. A metatable tells a list from an object, `null` is not nil, and an integer
 * past 64 bits keeps its digits. */
#pragma once

#include "kinds/model/player/script_state.h"

#include <lauxlib.h>

static inline struct script *script_of(lua_State *lua) {
    return *(struct script **)lua_getextraspace(lua);
}

/* These raise Lua's errors. NULL is nil. */
void script_push(lua_State *lua, const struct value *value);
const struct value *script_take(lua_State *lua, int index);
/* Makes the table on top a JSON list, even when it is empty. */
void script_mark_list(lua_State *lua);
void script_add_values(lua_State *lua);
