/* Whose code a file or a function is: the harness's, the project's, the runtime's or another's. */
#pragma once

#include "build/build.h"
#include "coverage/binary.h"

enum file_origin {
    FILE_HARNESS,
    FILE_HELPER, /* lies beside the harness, and its name says no more than "utilities" */
    FILE_PROJECT,
    FILE_FOREIGN, /* of the system, the language or a registry */
};

/* The paths are relative to the root, or absolute outside it. */
enum file_origin origin_of_file(const char *harness, const char *path);

enum callee_origin {
    CALLEE_HARMLESS, /* the language's runtime, a sanitizer, the engine or assembly */
    CALLEE_FOREIGN,
    CALLEE_UNINSTRUMENTED, /* this and the next two are the project's */
    CALLEE_UNSANITIZED,
    CALLEE_INSTRUMENTED, /* in a shared library */
};

struct callee {
    enum callee_origin origin;
    const char *place; /* its library or its source; may be NULL */
};

/* Reads the list of a build's libraries when a function first needs it. */
struct origins {
    struct arena *arena;
    const struct build *build;
    const struct binary *binary;
    const char *sanitizer_prefix; /* of the functions that sanitized code calls; may be NULL */
    bool listed;
    struct reads reads;
    struct strings shared_libraries;
};

/* A path from the debug information, relative to the root if it lies there. */
const char *origins_path(const struct origins *origins, const char *folder, const char *path);

/* For a function without coverage counters in the program itself. */
struct callee origins_of_callee(struct origins *origins, const struct symbol *function);

/* For a library without registered counters that dlopen has loaded. */
enum callee_origin origins_of_plugin(struct arena *arena, const struct build *build,
                                     const char *path);

/* The shared libraries with coverage that the build has left beside its program. */
struct strings origins_built_libraries(const struct origins *origins);
