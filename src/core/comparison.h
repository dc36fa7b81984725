/* The limits and the report tag of the programs that compare several implementations. */
#pragma once

#include <stdint.h>

/* Starts the last line that such a program prints. A JSON object follows it. */
#define MODEL_TAG "==fuzzgate model== "

enum {
    MAX_ACTIONS = 256,
    MAX_SIDES = 16,
    MAX_STEPS = 100000, /* of an episode */
};

/* An action counts as accepted if every implementation accepted it. */
struct action_counts {
    uint64_t sent, accepted, misses, misses_accepted;
};
