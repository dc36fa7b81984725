/* The coverage that receipts and `fuzzgate coverage` report. core/coverage.c has its JSON form. */
#pragma once

#include "base/fields.h"
#include "core/blocker.h"

struct share {
    uint64_t covered, total; /* `total` is 0 if nothing of this sort was measured */
};

struct coverage_totals {
    struct share lines, branches, functions;
};

struct file_coverage {
    const char *path, *sha1;
    struct coverage_totals totals;
    const char *reached, *unreached; /* ranges of lines, such as "1-4,7" */
};

/* Branches that inputs came to but never took. Those with the most lines behind them come first. */
struct frontier {
    struct frontier_branch {
        const char *file, *function;
        uint64_t line, hidden_lines;
        const char *target; /* set only in a summary */
    } *items;
    size_t count, capacity;
};

struct changed_coverage {
    struct share lines; /* the changed lines that can run */
    struct {
        struct source_line {
            const char *file;
            uint64_t line;
        } *items;
        size_t count, capacity;
    } unreached;
    struct strings unmeasured; /* changed source files that are in no measured build */
};

/* The coverage of all measured targets together. */
struct coverage_summary {
    bool complete; /* every target was measured on all its inputs */
    struct coverage_totals totals;
    struct changed_coverage *changed; /* NULL without a base commit */
    struct frontier frontier;
    struct {
        struct file_coverage *items;
        size_t count, capacity;
    } files;
};

enum baseline_inputs { BASELINE_SEEDS, BASELINE_CORPUS };
extern const char *const baseline_inputs_names[];

struct baseline_comparison {
    enum baseline_inputs held_to;
    uint64_t expected, lost;  /* lines */
    struct strings functions; /* that lost lines; those that lost all come first */
};

struct target_coverage {
    struct blocker blocker; /* why it was not measured */
    bool measured;
    uint64_t inputs, inputs_run;
    struct coverage_totals totals;
    struct baseline_comparison *baseline; /* NULL if it has no baseline, or was not measured */
};

extern const struct field coverage_summary_fields[], target_coverage_fields[];
