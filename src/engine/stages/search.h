/* Searches for the bytes that make one compare equal, by running the target. */
#pragma once

#include "engine/stages/solver_state.h"

enum { MAX_TAINTED_BYTES = 64 };

/* A compare of the solver's base that has never been equal, and the bytes that change it. */
struct goal {
    struct compare compare;
    uint64_t wanted_case; /* for a switch */
    uint8_t input_side;   /* 0 if it is `a` that the input changes */
    uint32_t tainted_count;
    uint32_t tainted[MAX_TAINTED_BYTES]; /* ascending offsets */
};

struct search {
    struct fuzzer *fuzzer;
    const struct goal *goal;
    struct input *candidate;
    size_t budget; /* executions; 0 once the goal is reached */
    bool solved;
};

/* What the compare saw in one execution. */
struct measurement {
    bool reached;
    uint64_t have, want;
    uint32_t wrong_bits; /* for text too, where `have` and `want` are its first eight bytes */
};

/* The number that gives 1 when multiplied by `odd`, modulo any power of two. */
static inline uint64_t odd_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

struct measurement read_goal(const struct goal *goal, const struct trace_log *log);

/* Runs the candidate. */
struct measurement search_measure(struct search *search);

/* Makes the candidate a copy of the base. */
void search_reset(struct search *search);

void search_numbers(struct search *search);     /* a linear or monotonic function of one number */
void search_linear_bits(struct search *search); /* exclusive-ors and shifts, such as a CRC */
void search_bytewise(struct search *search); /* anything that works a byte or a digit at a time */
