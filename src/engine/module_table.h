/* The shared libraries and plugins that a build has loaded, in the shared memory. A module keeps
 * its edge numbers when it is loaded again, by the same child or a later one. */
#pragma once

#include <stdint.h>

enum { MAX_MODULES = 512, MODULE_PATH_BYTES = 1024 };

struct module_record {
    uint64_t key;          /* a hash of its build id, or else of its path */
    uint32_t first, count; /* of its edges; one without is listed only if dlopen loaded it */
    uint32_t closed; /* the table's `closings` when it was unloaded, or 0 while it is loaded */
    uint64_t bias, low, high; /* where it was when it was unloaded */
    char path[MODULE_PATH_BYTES];
};

struct module_table {
    uint32_t count, closings;
    uint32_t edge_limit, edge_capacity; /* of the program and its modules together */
    struct module_record items[MAX_MODULES];
};
