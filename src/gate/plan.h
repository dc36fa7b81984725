/* What a run would do and what blocks it, as `build` and --dry-run show it. */
#pragma once

#include "gate/run.h"

enum planned { PLANNED_RUN, PLANNED_NOT_RUN, PLANNED_BLOCKED };

/* Ends in NULL. */
extern const char *const planned_names[];

struct planned_target {
    const char *name;
    enum posture posture;
    enum planned plan;
    struct blocker why;
    struct target_tools tools;
    uint64_t sources, seeds;
    struct planned_builds {
        struct planned_build {
            const char *name, *binary; /* the second is NULL until it is built */
        } *items;
        size_t count, capacity;
    } builds;
    bool built, cached;
};

struct run_plan {
    bool dry, ready;
    struct run_scope scope;
    uint64_t jobs, runs;
    double seconds; /* the box of a dry run; else what the build took */
    struct {
        struct planned_target *items;
        size_t count, capacity;
    } targets;
};

struct run_plan plan_of_gate(struct arena *arena, const struct gate *gate);

/* New. */
json_t *plan_to_json(const struct run_plan *plan);
