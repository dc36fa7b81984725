/* Chooses the targets that `init` writes, by trying the builds that discovery has proposed. */
#pragma once

#include "cli/call.h"
#include "config/discover.h"

struct choice {
    struct harnesses chosen;
    struct omissions {
        struct omission {
            struct harness harness;
            struct blocker why;
        } *items;
        size_t count, capacity;
    } left_out;
    struct strings warnings;
};

MUST_USE bool init_choose(struct call *call, const struct discovery *found, struct choice *choice);
