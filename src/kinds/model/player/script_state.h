/* The state of a model's Lua interpreter. */
#pragma once

#include "kinds/model/player/seen.h"
#include "kinds/model/player/sweep.h"

/* Sends what `setup` or `observe` asks for. False if the function must not go on. */
struct caller {
    bool (*call)(void *context, const struct value *method, const struct value *params,
                 const struct value **result, const struct value **error);
    void *context;
};

struct script {
    struct lua_State *lua;
    const char *path;
    struct model model;
    struct rng rng;
    struct sweep sweep;
    struct seen seen;
    const struct value *patched; /* what `gen.patch` was last given, in the arena of that call */
    struct arena lasting;
    struct arena *arena; /* of the present call */
    size_t memory;
    unsigned ticks;
    const struct caller *caller; /* during `setup` or `observe`; else NULL */
    size_t calls;                /* that it has made */
    bool is_at_fault;            /* the last error was the model's; its reader clears this */
    bool declared, asserted, out_of_memory;
    int tables;                 /* those that arguments were turned into, by their address */
    volatile uint32_t *running; /* is 1 during a call; may be NULL */
};
