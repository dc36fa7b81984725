/* The source paths in the debug information of a program that was built from a copy. */
#pragma once

#include "base/files.h"

/* What the debug information has in the place of the project's copy, and of the whole build
 * directory. */
#define BUILD_DIR_ROOT "/fuzzgate-project"
#define BUILD_DIR_FOLDER "/fuzzgate-workshop"

/* For a path in the debug information of what was built there, that in the project. Any other is
 * returned as it is. */
static inline const char *build_dir_source_path(const char *path) {
    /* A build in $WORK may name a source by a relative path, which no mapping catches. */
    const char *copied = path_relative(BUILD_DIR_FOLDER "/src", path);
    return copied != path && strchr(copied, '/') ? strchr(copied, '/') + 1
                                                 : path_relative(BUILD_DIR_ROOT, path);
}
