/* The code coverage of the implementations that fuzzgate has built. They count their edges in a
 * file that all of them map. */
#pragma once

#include "base/error.h"
#include "kinds/model/edge_map.h"

struct edges {
    struct edge_map *map;
};

/* Call before the implementations are started, which find the file by a variable. */
MUST_USE bool edges_open(struct edges *edges, struct error *error);
void edges_clear(struct edges *edges);
/* Calls `visit` with a hash of each edge that has run since then, and of roughly how often. */
void edges_visit(const struct edges *edges, void (*visit)(void *context, uint64_t hash),
                 void *context);
