/* Source files: their languages, and the patterns that name them. */
#ifndef FUZZGATE_CATALOG_SOURCES_H
#define FUZZGATE_CATALOG_SOURCES_H

#include "catalog/config.h"

enum { SOURCE_MAX_BYTES = 1 << 26 };

enum language { LANGUAGE_NONE, LANGUAGE_C, LANGUAGE_CXX };

enum language source_language(const char *path);

/* Whether it is a source or a header of any language that a target can have. */
bool is_code(const char *path);

/* Whether the file has a definition of LLVMFuzzerTestOneInput, and not only a declaration. */
bool source_defines_harness(const char *path);

/* Adds the paths that a shell pattern matches, where `**` spans folders. A file that has the
 * pattern for its name matches alone. False if nothing does. */
bool pattern_expand(struct arena *arena, const char *pattern, struct strings *paths);

/* As in .gitignore: a pattern without a slash matches at any depth, and one for a folder matches
 * all that is in it. */
bool patterns_match(struct strings patterns, const char *path);

/* The target's source files, each once. It fails on a pattern that matches none. */
MUST_USE bool sources_expand(struct arena *arena, const struct target *target,
                             struct strings *files, struct error *error);

/* Checks that the files or folders which define a target of any kind are there. */
MUST_USE bool target_check_place(struct arena *arena, const struct target *target,
                                 struct error *error);

/* Whether `build` names a script, and is no command. */
bool build_is_script(const char *build);

/* The Cargo.toml that `cargo` stands for. */
const char *cargo_manifest(struct arena *arena, const char *cargo);

#endif
