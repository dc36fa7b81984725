/* The parts of a target's program, as its project's build shows them. They are cached with that. */
#pragma once

#include "kinds/c/compile.h"
#include "kinds/project/observe.h"

/* A build's `own`. */
struct project_parts {
    struct c_program program;
    /* It has no folder if the commands come from a database, and no graph if the build could not be
     * configured. */
    struct observation observation;
    const char *saved;      /* the file that caches `program`; may be NULL */
    bool is_harness_faulty; /* it does not compile, and not for want of a header */
};

/* Sets the build's `own`; and its `parts` and `sources`, or a blocker. */
MUST_USE bool parts_find(struct builder *builder, struct build *build, struct error *error);

/* The graph of the build at its narrowest. NULL if the build has got a blocker. */
MUST_USE bool parts_graph(struct builder *builder, struct build *build, struct graph **graph,
                          struct error *error);

static inline const struct project_parts *project_parts_of(const struct build *build) {
    return build->own;
}
