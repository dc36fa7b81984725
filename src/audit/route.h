/* The calls that lead from the harness to a line, and how far an input came along them. */
#pragma once

#include "audit/sources.h"

struct call_sites {
    struct call_site {
        const char *file;
        uint64_t line;
        const struct definition *holder; /* never NULL */
    } *items;
    size_t count, capacity;
};

/* Where the code of other definitions mentions `name`. */
struct call_sites route_callers(struct excerpts *excerpts, const char *name);
/* From the harness, or from as near it as is known, to the line itself. Calls that inputs have made
 * are preferred. It is empty if the line is in no function. */
struct call_sites route_to(struct excerpts *excerpts, const char *file, uint64_t line);
/* A sentence on where an input left the route. `reached` is of that input alone. */
const char *route_progress(struct excerpts *excerpts, struct call_sites route,
                           const struct coverage_map *reached);
