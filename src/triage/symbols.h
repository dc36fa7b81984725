/* From addresses in a program to functions and source lines. */
#ifndef FUZZGATE_TRIAGE_SYMBOLS_H
#define FUZZGATE_TRIAGE_SYMBOLS_H

#include "base/json.h"

#include <elfutils/libdw.h>

#define HARNESS_FUNCTION "LLVMFuzzerTestOneInput"

struct frame {
    const char *function; /* qualified, without template arguments or parameters */
    const char *file;     /* relative to the root if it lies there; NULL if unknown */
    const char *module;
    unsigned line;
    bool own; /* not of libc, the C++ library, a sanitizer or the engine */
    bool never_returns;
};

struct frames {
    struct frame *items;
    size_t count, capacity;
};

/* Holds what it has looked up, and the strings of the frames that it has given out. */
struct symbols {
    struct arena arena;
    const char *root;
    json_t *cache;
    struct module {
        const char *path;
        struct Dwfl *session;
        struct Dwfl_Module *module;
    } *items;
    size_t count, capacity;
};

void symbols_open(struct symbols *symbols, const char *root);
void symbols_close(struct symbols *symbols);

/* Without template arguments; empty if it has none. */
const char *symbol_bare_name(struct arena *arena, Dwarf_Die *die);
/* Whether a scope of that name is part of its functions' names. */
bool symbol_names_scope(const char *name);

/* The frames at an offset in a module, innermost first: more than one where calls were inlined. */
struct frames symbols_lookup(struct symbols *symbols, const char *module, uint64_t offset);

#endif
