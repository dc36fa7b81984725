/* The functions that a project's public headers declare. support/read_api.c reads them. */
#pragma once

#include "build/state.h"

enum base_type {
    BASE_OTHER,
    BASE_VOID,
    BASE_BOOL,
    BASE_CHAR,
    BASE_BYTE,
    BASE_INTEGER,
    BASE_REAL,
    BASE_ENUM,
    BASE_RECORD, /* also a handle that is declared as void */
    BASE_FUNCTION,
};

/* A parameter or a result. */
struct api_type {
    const char *name;
    const char *spelling, *pointee; /* the second is NULL if it points to nothing */
    uint64_t pointers;              /* a reference counts as one */
    enum base_type base;            /* what is left without those */
    const char *base_name;
    bool is_const;      /* the base is */
    bool is_declarable; /* a variable of the record needs no arguments */
    bool is_reference, is_optional;
    bool is_mask; /* an enum whose values are single bits */
    /* The two fields of a struct that is only bytes and a number; NULL for any other type. */
    const char *span_bytes, *span_bytes_type, *span_size;
    struct strings enumerators;
    struct strings signature; /* of a function: its result, then its parameters */
};

enum call_form { CALL_FUNCTION, CALL_METHOD, CALL_CONSTRUCTOR };

struct api_function {
    const char *name, *scope; /* the second is empty, or ends in :: */
    const char *file;         /* that declares it */
    const char *header;       /* that users include for it, as they write it */
    enum call_form form;      /* a method's first parameter is its object */
    bool is_missing;          /* the build does not define it */
    struct api_type result;
    struct {
        struct api_type *items;
        size_t count, capacity;
    } parameters;
};

struct api {
    struct api_function *items;
    size_t count, capacity;
    bool is_cxx;
    struct strings unread; /* each header that does not compile alone, with the error */
};

/* Whether most of the project's own C and C++ files are C++. */
bool api_is_cxx(struct strings files);

/* Reads `headers` with the flags that the build's first unit, its harness, is compiled with. */
MUST_USE bool api_read(struct arena *arena, const struct builder *builder,
                       const struct build *build, struct strings headers, struct api *api,
                       struct error *error);

/* With its scope. */
const char *api_name(struct arena *arena, const struct api_function *function);
