/* What a harness passes for each parameter of a function, by its type, its name and its usage. */
#pragma once

#include "draft/api.h"
#include "draft/usage.h"

enum parameter_role {
    ROLE_UNKNOWN,
    /* The input, in the order in which these forms are preferred. */
    ROLE_BYTES,
    ROLE_SPAN,      /* a struct of the bytes and their size */
    ROLE_CONTAINER, /* a string or a vector of C++ */
    ROLE_TEXT,      /* ends in a NUL */
    ROLE_STREAM,    /* of C++ */
    ROLE_FILE,
    ROLE_PATH,
    /* Go with ROLE_BYTES. */
    ROLE_SIZE,
    ROLE_END,
    /* Places for output. */
    ROLE_BUFFER,
    ROLE_CAPACITY,
    ROLE_SINK,    /* a FILE */
    ROLE_NUMBER,  /* a pointer to one */
    ROLE_POINTER, /* a pointer to one */
    /* Taken from the input. */
    ROLE_ENUM,
    ROLE_FLAGS,
    ROLE_SWITCH,

    ROLE_OBJECT,
    ROLE_CALLBACK,
    ROLE_CONSTANT,
    ROLE_OMITTED, /* it has a default */
};

struct argument {
    enum parameter_role role;
    const char *constant; /* also stands in for an option, and for an object that may be left out */
    struct value *value;  /* that it passes or receives; a recipe sets it */
};

static inline bool role_is_input(enum parameter_role role) {
    return role >= ROLE_BYTES && role <= ROLE_PATH;
}

static inline bool role_is_option(enum parameter_role role) {
    return role >= ROLE_ENUM && role <= ROLE_SWITCH;
}

/* One for each parameter. NULL if the function is missing, one of them has no role, or
 * `takes_input` and none can take it.
 */
struct argument *roles_of(struct arena *arena, const struct api_function *function,
                          const struct usage *usage, bool takes_input);

/* Those that are values, and neither bounds such as COLOUR_COUNT nor promises about the input. */
struct strings roles_enumerators(struct arena *arena, const struct api_type *type);
