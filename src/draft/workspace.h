/* Where drafts are built and run. Their files and their state lie outside the project. A kind whose
 * harnesses have to lie among the sources gets a copy of it. */
#pragma once

#include "config/discover.h"
#include "config/kind_drafting.h"
#include "gate/gate.h"

struct workspace {
    struct project *project;
    struct arena *arena;
    const char *folder;
    struct request request; /* its box is that of one draft */
    struct builder builder;
    uint64_t files, runs;
    /* How the project builds a harness: `kind`'s target for the file `stub`, as YAML. */
    const struct target_kind *kind;
    const char *stub, *definition;
    struct build build; /* of the stub; its blocker says why the project has no way */
    const struct kind_drafting *drafting; /* of `kind`; NULL for C and C++ */
    struct {
        const char *root, *state, *cache;
    } original;               /* of the project, while the copy stands in for it */
    struct strings harnesses; /* the files of all trials */
};

/* Tries the ways that the kinds propose, with a harness that includes `headers` and calls nothing.
 */
MUST_USE bool workspace_open(struct workspace *workspace, struct strings files,
                             struct strings headers, bool is_cxx, struct error *error);
void workspace_close(struct workspace *workspace);

/* Makes a copy the project's root and the working folder, until it is left. */
MUST_USE bool workspace_enter_copy(struct workspace *workspace, const struct target_kind *kind,
                                   struct error *error);
MUST_USE bool workspace_leave_copy(struct workspace *workspace, struct error *error);

/* `lines` are those of the key `targets`. */
MUST_USE bool workspace_targets(struct workspace *workspace, struct strings lines,
                                struct config *config, struct error *error);

/* Runs the gate on those targets alone. The receipt lives as long as the project. */
MUST_USE bool workspace_run(struct workspace *workspace, struct strings lines,
                            struct receipt **receipt, struct error *error);
