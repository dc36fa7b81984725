/* The tree as a build left it, without its objects: links to the project's files, and the files
 * that the build generated among them. Compiling in it finds the same headers as the build did. */
#pragma once

#include "base/error.h"

struct built_copy {
    const char *copy;      /* of the working directory */
    const char *build_dir; /* holds the copy and the compiler's wrappers */
};

/* Sorts the files of the copy into the folder `product`. `intact` gets the project's files that
 * the build has not changed, moved or given a second name. */
MUST_USE bool overlay_save(struct arena *arena, struct built_copy built, const char *product,
                           struct strings *intact, struct error *error);

struct overlay {
    const char *root;     /* the same for all builds that generated the same files */
    const char *objects;  /* has the objects and archives, at the same relative paths */
    const char *copy;     /* where the build ran, which no longer exists */
    struct strings files; /* relative to `root` */
};

/* Makes it beside `product`, unless it is there. */
MUST_USE bool overlay_open(struct overlay *overlay, struct arena *arena, const char *product,
                           struct error *error);
