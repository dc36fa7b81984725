/* The build systems, and the options that a project declares for each. */
#pragma once

#include "base/memory.h"

struct options {
    struct build_option {
        const char *name;
        const char *on, *off; /* the argument that sets it so; the second may be NULL */
    } *items;
    size_t count, capacity;
};

struct build_system {
    const char *file;     /* a pattern for the name of its file */
    const char *function; /* that runs it in share/observe_build.sh; NULL for a list of commands */
    bool can_widen;       /* it builds only a part of the project at first */
    /* Patterns, one of which matches a line in the file of a whole C or C++ project; may be NULL.
     */
    const char *const *marks;
    const char *const *option_files; /* patterns for the names of the files that declare options */
    void (*read_options)(struct arena *arena, struct bytes text, struct options *options);
};

/* Best first. The last row has no file. */
extern const struct build_system build_systems[];

/* NULL if the path is the file of none. */
const struct build_system *system_of(const char *path);

/* Whether the file seems to be that of a whole C or C++ project. */
bool system_builds_project(const struct build_system *system, const char *path);

/* The argument that makes the project build its fuzzers, if it has such an option. */
struct strings options_for_fuzzing(struct arena *arena, struct options options);
/* Those that leave out its tests, examples and manuals, which may need more than its libraries. */
struct strings options_without_extras(struct arena *arena, struct options options);
/* Both. An option such as BUILD_FUZZ_TESTS is of both kinds, and stays on. */
struct strings options_for_fuzzing_without_extras(struct arena *arena, struct options options);
