/* Finds compilers, and what they can do here. */
#pragma once

#include "base/error.h"

struct compiler {
    const char *name, *path, *version;
    const char *identity; /* changes when the program does */
    bool clang;
};

struct toolchain {
    struct arena *arena;
    const char *cache; /* where answers are remembered; NULL for nowhere */
    const char *engine_library, *include_folder, *own_path;
    const char *support_folder; /* the runner of commands, the CMake package and their like */
    struct toolchain_answer {
        const char *name;
        unsigned sanitizers;
        const struct compiler *compiler; /* NULL if there is none */
        struct error *error;
    } *items;
    size_t count, capacity;
};

/* The compilers that are tried when none is named, best first, ending in NULL. */
extern const char *const compiler_candidates[];

MUST_USE bool toolchain_init(struct toolchain *toolchain, struct arena *arena, const char *cache,
                             struct error *error);

/* The compiler `name`, or the best one if that is NULL, provided that it can link `sanitizers`. */
MUST_USE bool toolchain_choose(struct toolchain *toolchain, const char *name, unsigned sanitizers,
                               const struct compiler **compiler, struct error *error);

/* Whether this clang has libFuzzer's library. */
bool toolchain_has_libfuzzer(struct toolchain *toolchain, const struct compiler *compiler);

/* A program on PATH that is taken on trust; NULL if it is not there. */
struct compiler *toolchain_program(struct toolchain *toolchain, const char *name);
