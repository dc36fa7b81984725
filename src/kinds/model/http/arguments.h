/* Draws the params of an action from the schemas of its operation. */
#pragma once

#include "kinds/model/http/schema_draw.h"

/* They are valid; with `flawed`, all but one. `entity` and `state` may be NULL. */
const struct value *arguments_draw(struct draw plain, const struct openapi *api,
                                   const struct action *action, const struct value *entity,
                                   const struct value *state, bool flawed);

/* The entry of its request body's `content` that is sent; it has no value if there is none. */
struct field operation_body(const struct openapi *api, const struct operation *operation);
