/* How much code lies behind a function, by the names that the project's definitions mention. Tables
 * of function pointers and macros are followed too. Definitions with one name count as one. */
#pragma once

#include "audit/outline.h"
#include "base/map.h"

struct call_graph {
    struct arena arena;
    struct map nodes;
    uint64_t visit;
    const char *const *hazards; /* how more such calls start than C has; may be NULL */
    bool throws;                /* some of the code has a `throw` */
};

void call_graph_add(struct call_graph *graph, const char *path, struct bytes source,
                    struct outline outline);
void call_graph_release(struct call_graph *graph);

bool call_graph_defines(const struct call_graph *graph, const char *name);

/* The lines behind these names, less those of the definitions in `reached`. */
uint64_t call_graph_weight(struct call_graph *graph, struct strings names,
                           const struct map *reached);
/* A call behind these names that reaches other machines or processes; NULL if there is none. If
 * there are `folders`, it has to stand in one of them. */
const char *call_graph_hazard(struct call_graph *graph, struct strings names,
                              struct strings folders);
/* Adds all that lies behind these names to `reached`. */
void call_graph_reach(struct call_graph *graph, struct strings names, struct map *reached);
