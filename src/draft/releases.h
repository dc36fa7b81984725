/* What may free a value, by types, names and usage. */
#pragma once

#include "draft/recipe.h"

bool function_releases(const struct api_function *function);

/* `type` is that of the value as its step hands it over. */
struct releases releases_for(struct arena *arena, const struct library *library,
                             const struct value *value, const struct api_type *type);
