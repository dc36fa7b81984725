/* Finds the harnesses that a project has, of every kind. It builds nothing. */
#ifndef FUZZGATE_CATALOG_DISCOVER_H
#define FUZZGATE_CATALOG_DISCOVER_H

#include "catalog/project.h"

struct harness {
    enum kind kind;
    const char *name;       /* for its target */
    const char *label;      /* says which it is, to a person */
    const char *place;      /* the value of its kind's key; for `sources`, its own file */
    const char *binary;     /* its program or test, where a place has several */
    const char *definition; /* its target, as YAML on one line */
};

struct harnesses {
    struct harness *items;
    size_t count, capacity;
};

struct discovery {
    struct harnesses harnesses; /* but those of the kind `build`, which only a build can tell */
    struct strings builds;      /* scripts and commands that seem to make fuzzers, best first */
    struct strings warnings;
};

struct discovery discover(struct project *project, struct strings files);

/* Gives it a name that none of the others has, and its definition. `more` is further keys, each
 * behind a comma. */
void harnesses_add(struct arena *arena, struct harnesses *harnesses, struct harness harness,
                   const char *more);

/* The names that a script writes to $OUT, as far as its text shows them. */
struct strings script_outputs(struct arena *arena, const char *script);

/* Those that no target of the configuration stands for. */
struct harnesses harnesses_lacking(struct project *project, struct strings files);

/* A scalar of YAML's flow style. */
const char *yaml_word(struct arena *arena, const char *text);
const char *yaml_list(struct arena *arena, struct strings texts);

#endif
