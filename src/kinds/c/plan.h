/* What a project's own build needs in its build directory, and the command that runs it there. */
#pragma once

#include "build/kind.h"

/* `from` is a file or folder of the project. `to` is relative to the build directory. */
struct copy {
    const char *from, *to;
    bool is_dependency;
};

struct copies {
    struct copy *items;
    size_t count, capacity;
};

struct build_plan {
    const char *project;  /* where the project's copy goes, such as "src/name" */
    struct copies copies; /* made after that one, in this order */
    const char *setup;    /* lines of bash that run first, and may change the folder; may be NULL */
    const char *command;  /* for `bash -eux`; it starts in the project's copy */
    const char *fix;      /* for a build that fails */
    /* Saves in `product` what it wants of the built copy and $OUT. By default that is the fuzzers.
     */
    bool (*keep)(const char *copy, const char *out, struct bytes read_log, const char *product,
                 struct error *error);

    bool for_oss_fuzz;       /* it was written for OSS-Fuzz's image, its tools and its checks */
    struct strings packages; /* that it is known to ask for before it runs */
    struct strings gaps;     /* what its own surroundings have and ours lack, each as a clause */
};

typedef struct build_plan plan_maker(struct builder *builder, const struct build *build);

/* A plan that runs `command` in a copy which is named as the project's folder is. */
struct build_plan plan_for_command(struct project *project, const char *command);

/* Says what the build did not get: its packages, those in `asked`, and its gaps. May be NULL. */
const char *plan_shortfall(struct arena *arena, const struct build_plan *plan, struct bytes asked);
