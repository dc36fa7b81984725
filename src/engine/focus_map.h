/* The part of a build's flow graph that can lead to changed code. The supervisor reads it from the
 * program, and the engine steers by it. */
#pragma once

#include <stdint.h>

#define FOCUS_NO_COUNTER UINT32_MAX

enum { FOCUS_MAX_NODES = 1 << 15, FOCUS_MAX_SOURCES = 1 << 17, FOCUS_WITNESSES = 3 };

enum focus_level { FOCUS_NONE, FOCUS_FUNCTION, FOCUS_LINE };

/* A straight run of code. */
struct focus_node {
    /* Counters that are raised only if it ran: its own, or those of the ways out of it. */
    uint32_t witnesses[FOCUS_WITNESSES];
    uint32_t first_source; /* its sources end where the next node's begin */
    int32_t offset;        /* of its code, from the program's first counter */
    uint16_t size;
    uint8_t level; /* `enum focus_level` */
};

struct focus_map {
    uint32_t count;
    struct focus_node nodes[FOCUS_MAX_NODES + 1]; /* the changed ones first, and one to end them */
    uint32_t sources[FOCUS_MAX_SOURCES];          /* nodes that jump to a node, or call it */
};
