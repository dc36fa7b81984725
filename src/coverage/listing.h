/* The instructions of a stretch of x86-64 code. */
#pragma once

#include "base/memory.h"

#define NO_NODE UINT32_MAX

enum flow { FLOW_ON, FLOW_BRANCH, FLOW_JUMP, FLOW_END };

struct instruction {
    uint64_t address, operand; /* the address that it names, or 0 */
    enum flow flow;
    bool calls;           /* or jumps, which may be a call's last step */
    bool follows_pointer; /* it reads or writes memory that is neither on the stack nor at a fixed
                             place */
    bool starts_node;     /* this and the next are the caller's to set */
    uint32_t node;
};

struct listing {
    struct instruction *items;
    size_t count, capacity;
};

/* `code` lies at `address`. */
struct listing listing_decode(struct arena *arena, struct bytes code, uint64_t address);

/* The instruction that a jump leads to; NULL if it is no jump, or leaves the listing. */
struct instruction *listing_target(struct listing listing, const struct instruction *jump);
