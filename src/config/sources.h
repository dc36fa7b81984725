/* Source files: their languages, and the patterns that name them. */
#pragma once

#include "config/config.h"

enum { SOURCE_MAX_BYTES = 1 << 26 };

enum language { LANGUAGE_NONE, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_ASSEMBLY };

enum language source_language(const char *path);

/* Whether it is a source or a header of any language that a target can have. */
bool is_code(const char *path);

/* Whether the file defines LLVMFuzzerTestOneInput, itself or by a macro of libprotobuf-mutator, or
 * has a main that calls LLVMFuzzerRunDriver. */
bool source_defines_harness(const char *path);

/* Whether the file defines main. One that a macro turns on, as for a self-test, does not count. */
bool source_has_main(const char *path);

/* By its path from the root: whether it belongs to a test, an example or a tool, and not to the
 * project's library; and whether it is a copy of another project's. */
bool source_is_auxiliary(const char *path);
bool source_is_vendored(const char *path);

/* Adds the paths that a shell pattern matches, where `**` spans folders. A file that has the
 * pattern for its name matches alone. False if nothing does. */
bool pattern_expand(struct arena *arena, const char *pattern, struct strings *paths);

/* As in .gitignore: a pattern without a slash matches at any depth, and one for a folder matches
 * all that is in it. */
bool patterns_match(struct strings patterns, const char *path);
