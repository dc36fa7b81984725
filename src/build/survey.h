/* Tries out the compilers and sanitizers of this machine, by building and running a program. */
#pragma once

#include "build/toolchain.h"

struct compiler_reports {
    struct compiler_report {
        const struct compiler *compiler;
        bool usable; /* it can build and run with the default sanitizers */
        struct sanitizer_report {
            const char *name, *fix; /* no fix if it works */
        } *items;
        size_t count, capacity;
    } *items;
    size_t count, capacity;
};

/* Adds a report for each compiler, best first, or only for `name` if that is not NULL. */
MUST_USE bool survey_compilers(struct toolchain *toolchain, const char *name,
                               struct compiler_reports *reports, struct error *error);
