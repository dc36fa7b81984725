/* Builds a project's extension modules with coverage and sanitizers, outside its tree. */
#pragma once

#include "build/kind.h"

#define EXTENSIONS_SCRIPT "python_extensions.py"

/* Adds what clang gets after the build's own flags. */
void extensions_flags(struct arena *arena, unsigned sanitizers, struct strings *flags);

/* Sets `output` to what the script's `run` takes. That stays NULL if the build makes no module, and
 * if it fails, which gives the build a blocker. */
MUST_USE bool extensions_build(struct builder *builder, struct build *build, const char *folder,
                               const struct compiler *clang, const char **output,
                               struct error *error);
