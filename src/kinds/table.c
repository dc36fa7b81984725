/* The kinds of target. A new one is a folder beside the others, and a row here. */
#include "config/kind.h"

/* Its folder, and its name in receipts. */
#define KINDS(ROW)                                                                                 \
    ROW(sources, "sources")                                                                        \
    ROW(script, "build")                                                                           \
    ROW(prebuilt, "prebuilt")                                                                      \
    ROW(rust, "cargo")                                                                             \
    ROW(go, "go")                                                                                  \
    ROW(python, "python")                                                                          \
    ROW(java, "java")                                                                              \
    ROW(javascript, "javascript")                                                                  \
    ROW(command, "command")                                                                        \
    ROW(model, "model")                                                                            \
    ROW(project, "project")

/* fuzzgate's own fuzz targets link only the parts that they test, and define this as weak. */
#ifndef KIND_PART
#define KIND_PART
#endif

#define DECLARE(folder, name)                                                                      \
    KIND_PART extern const struct kind_setup folder##_setup;                                       \
    KIND_PART extern const struct kind_building folder##_building;                                 \
    KIND_PART extern const struct kind_running folder##_running;                                   \
    KIND_PART extern const struct kind_measuring folder##_measuring;                               \
    static const struct target_kind folder##_row = {name, &folder##_setup, &folder##_building,     \
                                                    &folder##_running, &folder##_measuring};
KINDS(DECLARE)

#define ADDRESS(folder, name) &folder##_row,
const struct target_kind *const target_kinds[] = {KINDS(ADDRESS) NULL};

#define NAME(folder, name) name,
const char *const kind_names[] = {KINDS(NAME) NULL};

_Static_assert(LENGTH(kind_names) <= KINDS_MAX + 1, "raise KINDS_MAX");
