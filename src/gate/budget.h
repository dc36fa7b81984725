/* Shares cores between targets in turns: a first turn for each, then more for those that gain. */
#ifndef FUZZGATE_GATE_BUDGET_H
#define FUZZGATE_GATE_BUDGET_H

#include "base/memory.h"

static const double floor_seconds = 0.5;

struct claim {
    double weight;
    double turn;       /* longer than the usual one, for an engine that is dear to start; else 0 */
    size_t most_cores; /* 0 once it cannot use any */
    uint64_t gains;    /* the caller keeps this current: any figure that grows with coverage */

    size_t cores, turns;
    uint64_t gains_counted;
    double activity, virtual_time;
};

struct budget {
    struct claim *claims;
    size_t claim_count;
    struct seat {
        struct claim *holder;
        double since;
    } *seats;
    size_t seat_count;
    double turn;
};

/* The caller then fills in the claims. */
void budget_init(struct budget *budget, struct arena *arena, size_t claims, size_t cores,
                 double seconds);

/* Ends the turns that are over and starts new ones. Returns when the next will end. */
double budget_update(struct budget *budget, double time);

#endif
