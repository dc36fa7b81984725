/* Finds the code that can lead to changed lines, for the engine to steer by. */
#pragma once

#include "coverage/graph.h"
#include "engine/focus_map.h"

struct changed_lines {
    const char *file;
    uint32_t first, last;
    enum focus_level level;
};

/* The bytes of a `struct focus_map`; empty if the program has none of the lines. */
struct bytes focus_map_of(struct arena *arena, const struct program *program,
                          const struct graph *graph, const struct changed_lines *changes,
                          size_t count);
