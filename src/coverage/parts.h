/* The parts of a program that decide whether inputs ran the project's code, and that decision. */
#pragma once

#include "base/memory.h"

enum part_kind {
    PART_PROJECT,  /* the project's code, with coverage and sanitizers, in a file of its own */
    PART_INCLUDED, /* the same, compiled into the harness */
    PART_HELPER,   /* a file that may be the project's or the harness's */
    PART_FOREIGN,  /* a call from the harness into a library that is not the project's */
    PART_UNINSTRUMENTED, /* a call into code of the project that has no coverage */
    PART_UNSANITIZED,    /* code that has coverage, and lacks a sanitizer */
};

struct counter_list {
    uint32_t *items;
    size_t count, capacity;
};

struct part {
    enum part_kind kind;
    const char *name; /* of the function or the file */
    const char
        *place; /* the library or file that has the function, or the sanitizer; may be NULL */
    /* It ran if a counter of each list was raised. A block without a counter lies between those of
     * other blocks; `after` is empty where nothing has to follow. */
    struct counter_list before, after;
};

struct parts {
    struct part *items;
    size_t count, capacity;
};

enum code_proof {
    CODE_SEEN,
    CODE_UNINSTRUMENTED,
    CODE_UNSANITIZED,
    CODE_ONLY_FOREIGN, /* the harness ran nothing but another's library */
    CODE_ONLY_HARNESS,
    CODE_UNDECIDED, /* it depends on inputs that have not run */
};

/* `marks` has a byte for each counter, which is not 0 if an input raised it. */
bool part_ran(const struct part *part, struct bytes marks);

/* `all_inputs` says whether the marks are those of every input. */
enum code_proof parts_judge(struct parts parts, struct bytes marks, bool all_inputs);
