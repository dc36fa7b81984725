/* Plans the calls around an entry function. */
#pragma once

#include "draft/recipe.h"

/* NULL if the function takes no input, or needs an object that nothing makes. The calls that follow
 * it are chosen for code that is not `reached`. */
struct recipe *recipe_for(struct arena *arena, struct library *library,
                          const struct api_function *entry, const struct map *reached);

/* The names of the functions that it calls, less those that free. */
struct strings recipe_calls(struct arena *arena, const struct recipe *recipe);
bool recipe_misses_a_function(const struct recipe *recipe);
