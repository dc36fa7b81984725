/* Drafts harnesses for the public functions of a project. It writes nothing into it. */
#pragma once

#include "audit/backend.h"
#include "draft/proof.h"

struct drafting {
    struct workspace workspace; /* set its project, arena, request and builder */
    struct strings wanted;      /* names of functions; the best if there are none */
    void (*announce)(const char *step);
    struct connection *link; /* to a language model; may be NULL */

    struct blocker blocker; /* why none could be tried */
    struct strings warnings;
    struct drafts tried;    /* best first; each is proven or dropped */
    uint64_t calls, tokens; /* of the model */
};

/* Whether the project has a public header, or public functions that a kind can draft for. */
bool drafting_applies(struct project *project, struct strings files);

/* `files` are the project's. */
MUST_USE bool drafting_run(struct drafting *drafting, struct strings files, struct error *error);

/* For the builds of a project's targets and what their inputs reach: the public functions that take
 * an input and were not reached, best first. `c_build` may be NULL. */
MUST_USE bool draft_candidates(struct builder *builder, const struct build *c_build,
                               const struct coverage_map *map, struct strings *names,
                               struct error *error);
