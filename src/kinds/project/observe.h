/* Runs a project's own build once, on a copy and without instrumentation, to learn its commands. */
#pragma once

#include "kinds/c/plan.h"
#include "kinds/project/graph.h"

enum scope { SCOPE_NEEDED, SCOPE_ALL };

/* One run of a build, which all targets with the same build file and options share. */
struct observation {
    enum scope scope;
    struct strings harnesses; /* whose programs it is asked for */
    const char *folder;       /* in the cache */
    const char *manifest;     /* removing it makes the next run build again */
    const char *version;      /* of the project's files */
    struct strings edited;    /* since it ran; its objects of these are out of date */
    const char *output;       /* of a build that failed; else empty */
    struct graph *graph;      /* has only its folders and files until `observation_read` */
};

/* `cc` is a word of the shell, for the path of the C compiler. */
struct build_plan observation_plan(struct project *project, const struct target *target,
                                   const struct observation *observation, const char *cc);

/* Takes it from the cache where that has it. If configuring fails, the build gets a blocker. */
MUST_USE bool observation_make(struct observation *observation, struct builder *builder,
                               struct build *build, enum scope scope, struct error *error);

/* Completes the graph. */
void observation_read(struct builder *builder, const struct observation *observation);
