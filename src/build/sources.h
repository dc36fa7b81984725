/* The commands that build a `sources` target, for whoever builds it without fuzzgate. */
#ifndef FUZZGATE_BUILD_SOURCES_H
#define FUZZGATE_BUILD_SOURCES_H

#include "build/build.h"

/* The flags for a file of `language`, without the engine's. */
void build_compile_words(struct arena *arena, const struct build *build,
                         const struct variant *variant, enum language language,
                         struct strings *words);
/* What follows the objects in the link command, without the engine. */
void build_link_words(struct arena *arena, const struct build *build, const struct variant *variant,
                      struct strings *words);

#endif
