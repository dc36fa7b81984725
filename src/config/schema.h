/* Fills a struct from a YAML mapping, by a table of its keys. */
#pragma once

#include "config/document.h"

enum key_type {
    KEY_TEXT,      /* const char * */
    KEY_CHOICE,    /* int: an index into `choices` */
    KEY_FLAG,      /* bool */
    KEY_DURATION,  /* double */
    KEY_NUMBER,    /* double, above zero */
    KEY_FACTOR,    /* double, above one */
    KEY_SHARE,     /* double, from 0 to 1; it may be written as a percentage */
    KEY_REAL,      /* double, any that is finite */
    KEY_SIZE,      /* uint64_t */
    KEY_COUNT,     /* uint64_t, above zero */
    KEY_DATE,      /* const char * */
    KEY_LIST,      /* struct strings; a lone value is a list of one */
    KEY_WORDS,     /* struct strings; a lone value is split at spaces */
    KEY_COMMAND,   /* struct strings; a lone value is run by sh */
    KEY_CHOICES,   /* unsigned: a bit for each index into `choices` */
    KEY_VARIABLES, /* struct strings of NAME=value */
    KEY_NAMES,     /* struct strings of patterns for names of variables */
    KEY_STRUCT,    /* a struct described by `keys` */
    KEY_NAMED,     /* a list of copies of `blank`, each with its name first and then `keys[0]` */
    KEY_NODE,      /* const struct node *, for the caller to read */
};

/* A table ends with a row that has no name. */
struct key {
    const char *name;
    enum key_type type;
    size_t offset;
    const char *const *choices;
    const struct key *keys;
    double most; /* for durations, sizes and counts, if not 0 */
    const char *past_most;
    struct bytes blank;
};

/* The row for a key that is named as its field is. */
#define KEY(owner, field, kind, ...) {#field, kind, offsetof(struct owner, field), __VA_ARGS__}

struct schema_reader {
    struct arena *arena;
    const char *path;
    struct error *error;
};

/* Keys that the mapping lacks keep their values. `what` names the mapping in errors. */
MUST_USE bool schema_read(const struct schema_reader *reader, const struct node *map,
                          const char *what, const struct key *keys, void *into);

/* Places the error that has just been set at `node`. Returns false. */
bool schema_fail(const struct schema_reader *reader, const struct node *node);
