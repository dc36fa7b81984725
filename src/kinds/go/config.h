/* The key `go`: a fuzz test of a Go package, or a function in the style of go-fuzz. */
#pragma once

#include "base/memory.h"

struct go_harness {
    const char *file;     /* NULL if the package has none of that name */
    bool is_function;     /* it is a `func FuzzName(data []byte) int`, and no test */
    bool is_built;        /* on this machine, with `tags` */
    struct strings names; /* of all the harnesses in its file */
    struct strings tags;  /* those that were given, and those that its file needs */
};

struct go_harness go_harness_find(struct arena *arena, const char *package, const char *name,
                                  struct strings tags);

/* The value of the key for the package that has this file. */
const char *go_package_of(struct arena *arena, const char *path);
