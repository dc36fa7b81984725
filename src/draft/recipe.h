/* A recipe: the calls of one harness, and the objects that pass between them. */
#pragma once

#include "draft/library.h"
#include "draft/roles.h"

/* A way to free a value. With neither member, the value is borrowed. */
struct release {
    const struct api_function *function;
    const char *builtin; /* free, or delete */
    bool is_usual;       /* tests or examples call it after the maker */
    bool is_guess;       /* it takes any pointer, and nothing shows that it is for this object */
};

struct value {
    const char *hint; /* for its name */
    const char *type; /* of its variable */
    const char *base_name;
    bool is_object;    /* later calls can take it */
    bool is_stored;    /* the variable is the object, and no pointer to it */
    struct step *step; /* that makes it */
    struct releases {
        struct release *items;
        size_t count, capacity;
    } releases; /* the likeliest first */
    size_t release;
    const char *name; /* set while it is written */
};

enum purpose { STEP_INITIALIZE, STEP_PREPARE, STEP_ENTER, STEP_FOLLOW };

struct step {
    const struct api_function *function;
    enum purpose purpose;
    struct argument *arguments;
    struct value *result; /* may be NULL */
    bool repeats;
    bool is_plain; /* its options are constants */
    bool is_removed;
};

struct recipe {
    struct step **items;
    size_t count, capacity;
    struct values {
        struct value **items;
        size_t count, capacity;
    } values;
    struct step *entry;
    enum parameter_role input;
    bool is_terminated; /* bytes get a NUL behind them */
};
