/* What the steps share that work out which of a project's units make up one target's program. */
#pragma once

#include "kinds/c/compile.h"
#include "kinds/c/steps.h"
#include "kinds/project/graph.h"

struct planner {
    struct builder *builder;
    struct build *build; /* gets the blocker, if there can be no program */
    struct arena *arena;
    struct graph *graph;
    struct steps steps;
    struct error *error;
    bool is_harness_faulty; /* it does not compile, and not for want of a header */
    bool is_broken;         /* by a failure of our own, which `error` describes */
};

static inline bool planner_is_stopped(const struct planner *planner) {
    return planner->is_broken || planner->build->blocker.reason;
}

/* Reads their symbols. Those that the build left no object of are compiled first. */
void planner_load(struct planner *planner, struct units units);
void planner_load_one(struct planner *planner, struct unit *unit);

/* The unit as a part of a program. */
struct c_unit planner_part(const struct planner *planner, const struct unit *unit);

/* Links the units' plain objects with the libraries of `parts`, and returns the symbols that are
 * missing. Any other fault gives the build a blocker. `output` gets what the linker printed. */
struct strings planner_try_link(struct planner *planner, struct units units,
                                const struct c_program *parts, struct bytes *output);

/* Whether the file's text seems to define one of the symbols. */
bool source_may_define(const char *path, struct strings symbols);
