/* What a model declares. */
#ifndef FUZZGATE_MODEL_MODEL_H
#define FUZZGATE_MODEL_MODEL_H

#include "model/value.h"

/* A function of the model, or the value that stands in its place. Both may be absent. */
struct rule {
    int function; /* in Lua's registry; 0 for none */
    const struct value *constant;
};

static inline bool rule_is_given(struct rule rule) {
    return rule.function || rule.constant;
}

struct action {
    const char *name, *on, *hold;
    struct rule when, by, args;
    double weight, min_accepted;
};

struct invariant {
    const char *name;
    struct rule check;
};

/* How much of two refusals has to agree. */
enum errors { ERRORS_CODE, ERRORS_TEXT, ERRORS_NONE };

struct model {
    const char *reset, *observe;             /* may be NULL */
    const struct value *actors, *ids, *mask; /* lists of strings; may be NULL */
    struct rule request, group;
    double misses, tolerance;
    int errors;
    bool big_integers;
    struct {
        struct action *items;
        size_t count, capacity;
    } actions;
    struct {
        struct invariant *items;
        size_t count, capacity;
    } invariants;
};

#endif
