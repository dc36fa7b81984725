/* What a model declares. */
#pragma once

#include "kinds/model/player/value.h"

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
    const char *id, *actor; /* the names of those two arguments; never NULL once it is loaded */
    const char *key;        /* the field that has an entity's id; may be NULL */
    const char *makes;      /* the remembered list that its replies go to; may be NULL */
    bool drops;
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
    const char *reset;                       /* may be NULL */
    const char *id, *actor, *key;            /* for actions that have none; may be NULL */
    struct rule setup, observe;              /* a constant is a list or an object of calls */
    const struct value *actors, *ids, *mask; /* lists of strings; may be NULL */
    struct rule request, group;
    double misses, tolerance;
    int errors;
    bool big_integers;
    bool http;
    const char *openapi, *prefix;        /* may be NULL */
    const struct value *headers, *links; /* objects of strings; may be NULL */
    struct {
        struct action *items;
        size_t count, capacity;
    } actions;
    struct {
        struct invariant *items;
        size_t count, capacity;
    } invariants;
};

static inline bool model_speaks_http(const struct model *model) {
    return model->http || model->openapi;
}

/* NULL if none has that name. */
const struct action *model_action(const struct model *model, struct bytes name);
/* The first action that works on that list; NULL if none does. */
const struct action *model_action_on(const struct model *model, const char *list);
/* Whether some action `makes` that list. */
bool model_remembers(const struct model *model, const char *list);
/* Whether a field of that name tells where an entity is in its life. */
bool model_is_status(const struct model *model, struct bytes key);
/* Gives each action the names that it takes over from the model, or from others on its list. */
void model_complete(struct model *model);
