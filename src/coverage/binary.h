/* The symbols, imports and compilation units of a linked x86-64 program. It needs no debug
 * information, and reads only as much of that as it is asked for. */
#pragma once

#include "base/memory.h"

#include <elfutils/libdw.h>

struct symbol {
    const char *name;
    uint64_t address, size; /* both are 0 for an import from a shared library */
    bool is_data, is_global;
};

struct unit {
    Dwarf_Die die;
    const char *folder, *path; /* the compiler's; that of its main file, which is absolute */
    bool is_assembly;
};

struct binary {
    struct arena arena;
    int fd;
    Elf *elf;
    Dwarf *dwarf; /* may be NULL */
    bool fixed;   /* it is not moved when it is loaded, so its data holds real addresses */
    uint64_t counters, counter_count;
    struct {
        struct symbol *items;
        size_t count, capacity;
    } symbols; /* by address; the names of one address are neighbours */
    struct {
        struct slot {
            uint64_t address, value;
            struct symbol import; /* it has no name if `value` holds */
        } *items;
        size_t count, capacity;
    } slots; /* the words that the loader fills in, by address */
    struct {
        struct unit *items;
        size_t count, capacity;
    } units;
    struct {
        struct unit_range {
            uint64_t low, high;
            size_t unit;
        } *items;
        size_t count, capacity;
    } ranges; /* by address */
    struct {
        struct segment {
            uint64_t address;
            struct bytes contents;
        } *items;
        size_t count, capacity;
    } segments;
    struct strings libraries; /* the names of the shared ones that it needs */
};

/* False if it is no program for x86-64. It is to be closed either way. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

/* Empty if the file does not have all of them. */
struct bytes binary_bytes(const struct binary *binary, uint64_t address, uint64_t size);

/* The first symbol that starts there, or NULL. */
const struct symbol *binary_symbol_at(const struct binary *binary, uint64_t address);
/* The function that an instruction means by `address`, which may be that of a stub or a slot. */
const struct symbol *binary_function_for(const struct binary *binary, uint64_t address);
/* The function that the word at `address` points to, or NULL. */
const struct symbol *binary_pointee(const struct binary *binary, uint64_t address);
/* Whether one of the names of the symbol's address starts so, or is the linker's wrapper of such a
 * name. */
bool binary_name_starts(const struct binary *binary, const struct symbol *symbol,
                        const char *start);

/* The index of the unit with the code at `address`, or the count of units. */
size_t binary_unit_at(const struct binary *binary, uint64_t address);

/* Whether an archive's index or a shared library's exports have the name. */
bool library_defines(const char *path, const char *name);
