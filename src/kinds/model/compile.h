/* Builds the implementations that are given as C or C++ sources, with sanitizers and coverage. */
#pragma once

#include "build/kind.h"

/* Its first word is a source file, or a pattern for some. */
bool command_is_source(struct strings command);

/* Replaces each such command of the build's target by that of its program, or sets a blocker. */
MUST_USE bool compile_implementations(struct builder *builder, struct build *build,
                                      unsigned sanitizers, struct error *error);
