/* What a model can call: `model`, `action`, `invariant`, and the generators. */
#pragma once

#include "kinds/model/player/script_values.h"

void script_add_functions(lua_State *lua);
