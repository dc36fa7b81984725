/* Shares cores between targets in turns: a first turn for each, then more for those that gain. */
#pragma once

#include "base/memory.h"

static const double floor_seconds = 0.5;

struct demand {
    double weight;
    double turn;       /* longer than usual for an engine that is slow to start; else 0 */
    size_t most_cores; /* 0 once it cannot use any */
    uint64_t gains;    /* the caller keeps this current: any count that grows with coverage */

    size_t cores, turns;
    uint64_t gains_counted;
    double activity, virtual_time;
};

struct budget {
    struct demand *demands;
    size_t demand_count;
    struct core_slot {
        struct demand *holder;
        double since;
    } *slots;
    size_t slot_count;
    double turn;
};

/* The caller then fills in the demands. */
void budget_init(struct budget *budget, struct arena *arena, size_t demands, size_t cores,
                 double seconds);

/* Ends the turns that are over and starts new ones. Returns when the next will end. */
double budget_update(struct budget *budget, double time);

/* Charges no turn for `seconds` in which nothing was fuzzed. */
void budget_skip(struct budget *budget, double seconds);
