/* A model's Lua: it gets no files, no clock and only our random numbers, and cannot run without
 * end. */
#pragma once

#include "base/error.h"
#include "kinds/model/player/script_state.h"

/* What a rule gives. A value is NULL for nil. */
struct answer {
    size_t count;
    const struct value *values[2];
    bool asserted; /* on a failure: the model itself called `assert` or `error` */
};

/* The script starts zeroed, and must stay where it is. Errors name the file and the line. */
MUST_USE bool script_open(struct script *script, const char *path, uint64_t seed,
                          struct error *error);

/* Any of the three arguments may be NULL. The answer is in `arena`. */
MUST_USE bool script_ask(struct script *script, struct arena *arena, struct rule rule,
                         const struct value *const arguments[3], struct answer *answer,
                         struct error *error);
/* Runs a function that gets `call`. Its random values are the same each time. */
MUST_USE bool script_ask_calling(struct script *script, struct arena *arena, struct rule rule,
                                 const struct caller *caller, struct answer *answer,
                                 struct error *error);
/* Call before the memory of any value that was an argument is used again. */
void script_forget(struct script *script);
/* Places the error that has just been set at the rule's function. Returns false. */
bool script_blame(struct script *script, struct rule rule, struct error *error);
