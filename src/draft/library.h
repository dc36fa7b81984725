/* What drafting knows of the project's code, without running it. */
#pragma once

#include "config/kind_drafting.h"
#include "coverage/coverage_map.h"
#include "draft/api.h"
#include "draft/call_graph.h"
#include "draft/usage.h"

struct library {
    struct api api; /* of C and C++ */
    const struct kind_setup
        *setup; /* of a kind that drafts for itself; else these three are empty */
    const struct kind_drafting *drafting;
    struct entry_points points;
    const struct coverage_map *covered; /* tells which of those are reached */
    struct call_graph graph;
    struct usage usage;
};

/* Returns the kind that drafts for this project, and lists its entry points. NULL stands for C and
 * C++. The language of the project's targets counts first, and then a manifest in its root. */
const struct target_kind *library_choose_kind(struct library *library, struct project *project,
                                              struct strings files);

/* Fills in the call graph and the usage. */
void library_read_sources(struct library *library, struct strings files);
/* Marks the functions that the linker names in `output`: a header may declare what a build leaves
 * out. */
void library_note_missing(struct library *library, const char *output);
void library_release(struct library *library);
