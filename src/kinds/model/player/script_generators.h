/* The table `gen`, whose functions draw a model's arguments. */
#pragma once

#include "kinds/model/player/generate.h"
#include "kinds/model/player/script_values.h"

void script_add_generators(lua_State *lua);
/* For a generator: its site is the line of the model that has called it. */
struct draw script_draw(lua_State *lua);
