/* What a worker knows of the shared libraries and plugins that its target has loaded. */
#pragma once

#include "base/memory.h"
#include "engine/protocol.h"

struct loaded_libraries {
    struct arena *arena;
    struct loaded_library {
        const char *path;
        uint64_t key;
        uint8_t *marks; /* for each counter, whether an input raised it */
        size_t counter_count;
    } *items; /* in the order in which they were first seen */
    size_t count, capacity;
};

/* Adds a build's modules, and their marks. `marks` is its area's `reached` or `results`. */
void libraries_add(struct loaded_libraries *libraries, const struct module_table *table,
                   const uint8_t marks[POOL_SLOTS]);

/* A sanitizer prints no module for a frame in a plugin that has been closed, as in the stack of a
 * leak. This copies the log, and names that module. */
void libraries_name_frames(const struct module_table *table, struct bytes log, struct buffer *out);
