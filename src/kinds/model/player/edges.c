#include "kinds/model/player/edges.h"

#include "base/files.h"
#include "engine/basics.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file is in the sandbox's own folder, which fuzzgate removes. */
bool edges_open(struct edges *edges, struct error *error) {
    SCOPED(arena) arena = {0};
    char *path = arena_printf(&arena, "%s/edges-XXXXXX", or_empty(getenv("TMPDIR")));
    SCOPED_FD int fd = mkstemp(path);
    void *map = fd >= 0 && ftruncate(fd, sizeof *edges->map) == 0
                    ? mmap(NULL, sizeof *edges->map, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                    : MAP_FAILED;
    if (map == MAP_FAILED || setenv(EDGE_MAP_VARIABLE, path, true) != 0)
        return error_system(error, "make", path);
    edges->map = map;
    return true;
}

void edges_clear(struct edges *edges) {
    if (edges->map)
        memset(edges->map->counts, 0, sizeof edges->map->counts);
}

void edges_visit(const struct edges *edges, void (*visit)(void *context, uint64_t hash),
                 void *context) {
    for (size_t at = 0; edges->map && at < EDGE_SLOTS; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, edges->map->counts + at, sizeof word);
        for (size_t i = at; word && i < at + sizeof word; i++) {
            unsigned count = edges->map->counts[i];
            /* The counts 1, 2 to 3, 4 to 7 and so on are told apart. */
            if (count)
                visit(context, mix(i + 1, (uint64_t)__builtin_clz(count)));
        }
    }
}
