/* Reads from its text what a file of JavaScript or TypeScript exports. */
#pragma once

#include "base/memory.h"

/* The endings of such files. Ends in NULL. */
extern const char *const javascript_endings[];

bool javascript_is_source(const char *path);

/* The names in the statements that start with `export`, `exports` or `module.exports`. */
struct strings javascript_exports(struct arena *arena, struct bytes text);
