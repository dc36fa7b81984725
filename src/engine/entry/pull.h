/* The entry point for a program whose runtime survives neither a fork nor a long call from C. The
 * program asks for each input, and the engine runs between two such calls, on a stack of its own.
 * Its fork server stops before main, and each child is a new start of the program.
 *
 * The program reports its own faults: it prints them to stderr, and exits. It prints its stacks
 * when it gets SIGXCPU. The structs are repeated in its language, so their layout is fixed. */
#pragma once

#include "engine/feedback/cmp_trace.h"

/* `b` is the constant, if there is one. For COMPARE_TEXT, `a` is an index into `texts`. */
struct pulled_compare {
    uint64_t a, b;
    uint32_t site;
    uint8_t width, kind;
};

/* `search` of a pair is unused. */
struct pull_exchange {
    /* Set by the program before its first call. */
    uint8_t *counters;
    size_t counter_count;
    const struct pulled_compare *compares;
    const struct text_pair *texts;
    size_t compare_capacity, text_capacity;

    /* Set by the program after each input. */
    size_t compare_count;
    uint64_t failure; /* 0, or a hash of where the input failed that is the same in each child */
    uint64_t rejected;

    /* Set by the engine. */
    const uint8_t *data;
    size_t size;
    size_t compare_limit; /* the compares to record of this input; mostly 0 */
    uint64_t must_report; /* there is no input: the program has to print that failure, and exit */
};

/* Takes the result of the last input, and gives the next. Any thread may call it, one at a time. */
void fuzzgate_pull(struct pull_exchange *given);
