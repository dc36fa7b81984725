/* The functions that a Go source file declares, as gofmt writes them. */
#pragma once

#include "base/memory.h"

struct go_parameters {
    struct go_parameter {
        const char *name, *type; /* the first may be empty */
    } *items;
    size_t count, capacity;
};

struct go_function {
    const char *name;
    const char *receiver; /* its type, without a star; empty for a plain function */
    struct go_parameters parameters, results;
    struct bytes comment;
    const char *file;
    uint64_t line, last_line;
};

struct go_functions {
    struct go_function *items;
    size_t count, capacity;
};

/* Adds those that are exported and not generic. They borrow `source`. */
void go_functions_read(struct arena *arena, const char *file, struct bytes source,
                       struct go_functions *functions);

/* Adds the paths that it imports. */
void go_imports_read(struct arena *arena, struct bytes source, struct strings *paths);

/* The name in its package clause; empty if it has none. */
const char *go_package_name(struct arena *arena, struct bytes source);
