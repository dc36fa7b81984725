/* A built program's code, counters, functions and source lines, from its ELF and DWARF. */
#pragma once

#include "base/error.h"
#include "coverage/binary.h"

#define NO_FILE UINT32_MAX

struct place {
    uint32_t file, line; /* an index into `files`, or NO_FILE outside the project */
};

struct function {
    const char *name;
    uint64_t low, high;
    struct place start;
    uint32_t last_line, entry; /* set by the graph; `entry` is a node */
    bool reachable;
};

struct program {
    struct arena arena;
    struct binary binary;
    size_t counter_count; /* as many of its counters as the engine can mark */
    struct strings files; /* those of the project, relative to its root */
    struct {
        struct row {
            uint64_t address;
            struct place place;
            uint32_t order;
        } *items;
        size_t count, capacity;
    } rows; /* by address */
    struct {
        struct function *items;
        size_t count, capacity;
    } functions; /* by address */
};

/* With `all_units`, the functions of units that have no file of the project are listed too. */
MUST_USE bool program_open(struct program *program, const char *path, const char *root,
                           bool all_units, struct error *error);
void program_close(struct program *program);

struct place program_place(const struct program *program, uint64_t address);
/* The one that starts exactly there, or NULL. */
struct function *program_function(const struct program *program, uint64_t address);
/* Marks the functions whose address is in its data as reachable. */
void program_mark_pointed_to(struct program *program);
