/* Drafts a model from an OpenAPI file. */
#pragma once

#include "kinds/model/http/openapi.h"

struct draft {
    const char *text; /* Lua, in which all text of the file stands in strings or comments */
    bool has_reset;
    struct strings warnings;
};

struct draft draft_model(struct arena *arena, const struct openapi *api, const char *path);
