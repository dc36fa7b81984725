/* The flow of control in a program, read from its machine code: which lines lie behind each
 * counter, which jumps are branches, and which function can lead to which. */
#pragma once

#include "coverage/listing.h"
#include "coverage/program.h"

/* Straight code with at most one counter. */
struct node_of_code {
    uint32_t counter; /* NO_NODE if it has none */
    uint32_t function;
    uint32_t next[2];                   /* both are set after a conditional jump */
    uint32_t first_place, first_callee; /* its own end where the next node's begin */
    struct place jump;                  /* of its last instruction */
    bool only_jumps;
    bool dispatches;                /* it ends in a jump through a table */
    uint64_t address, last_address; /* of its first and last instructions */
};

struct graph {
    struct node_of_code *items; /* by address, and one more that ends the lists */
    size_t count, capacity;
    struct {
        struct place *items;
        size_t count, capacity;
    } places;
    struct {
        uint32_t *items; /* functions that are called, or whose address is taken */
        size_t count, capacity;
    } callees;
};

/* Also sets each function's entry, last line, and whether the harness can lead to it. In the
 * program's arena. */
void graph_build(struct graph *graph, struct program *program);
