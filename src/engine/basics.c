#include "engine/basics.h"

#include "engine/protocol.h"

#include <stdio.h>

enum { CACHE_LINE_BYTES = 64, EXIT_ENGINE_FAILURE = 2 };

void *region_take(struct region *region, size_t bytes) {
    bytes = (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    if (bytes > (size_t)(region->end - region->next))
        engine_fail("the target has more edges than the engine has room for");
    void *block = region->next;
    region->next += bytes;
    return block;
}

void engine_fail(const char *what) {
    dprintf(STDERR_FILENO, ENGINE_TAG "cannot start: %s\n", what);
    _exit(EXIT_ENGINE_FAILURE);
}
