/* Compares what commands answered to one input. */
#pragma once

#include <stddef.h>

struct answer {
    const char *name;
    int status;
    int output; /* a file that holds what it wrote to stdout */
};

/* If they differ, it prints a report in the form of run-model's, and ends the process. */
void answers_compare(const struct answer *answers, size_t count);
