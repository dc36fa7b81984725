/* A model's Lua: it gets no files, clock or chance but ours, and cannot run without end. */
#ifndef FUZZGATE_MODEL_SCRIPT_H
#define FUZZGATE_MODEL_SCRIPT_H

#include "base/error.h"
#include "engine/basics.h"
#include "model/model.h"

struct script {
    struct lua_State *lua;
    const char *path;
    struct model model;
    struct rng rng;
    struct arena lasting;
    struct arena *arena; /* of the present call */
    size_t memory;
    unsigned ticks;
    bool declared, asserted;
    int tables;                 /* those that arguments were turned into, by their address */
    volatile uint32_t *running; /* is 1 during a call; may be NULL */
};

/* What a rule gives. A value is NULL for nil. */
struct answer {
    size_t count;
    const struct value *values[2];
    bool asserted; /* on a failure: the model itself called `assert` or `error` */
};

/* The script must stay where it is. Errors name the file and the line. */
MUST_USE bool script_open(struct script *script, const char *path, uint64_t seed,
                          struct error *error);

/* Any of the three arguments may be NULL. The answer is in `arena`. */
MUST_USE bool script_ask(struct script *script, struct arena *arena, struct rule rule,
                         const struct value *const arguments[3], struct answer *answer,
                         struct error *error);
/* Call before the memory of any value that was an argument is used again. */
void script_forget(struct script *script);
/* Places the error that has just been set at the rule's function. Returns false. */
bool script_blame(struct script *script, struct rule rule, struct error *error);

#endif
