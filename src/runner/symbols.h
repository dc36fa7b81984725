/* From addresses in a program to functions and source lines. */
#pragma once

#include "base/map.h"
#include "core/fault.h"

#include <elfutils/libdw.h>

#define HARNESS_FUNCTION "LLVMFuzzerTestOneInput"

/* Holds what it has looked up, and the strings of the frames that it has given out. */
struct symbols {
    struct arena arena;
    const char *root;
    struct map cache; /* frames, by offset and module */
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

/* Whether it is the project's, and not of libc, a language's library, a sanitizer or the engine. */
bool frame_is_own(const struct frame *frame);

/* Whether it is of a library with which a language's harnesses are written. */
bool frame_is_of_engine(const struct frame *frame);

/* The frames at an offset in a module, innermost first: more than one where calls were inlined. */
struct frames symbols_lookup(struct symbols *symbols, const char *module, uint64_t offset);
