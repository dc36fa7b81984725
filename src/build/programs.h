/* Programs that exist already: finds them, and tells which engine they have. */
#pragma once

#include "build/state.h"

/* The engine that is linked into a program; ENGINE_BLIND for none. */
enum engine engine_of_program(const char *path);

/* The path of the command's program. If there is none, the build gets a blocker. */
const char *command_find(struct builder *builder, struct build *build, struct strings command);

/* Adds arguments for a support program: each one's name, the count of its words, and those. */
void implementation_words(struct arena *arena, struct implementations all, struct strings *words);
