/* Linked into an implementation that fuzzgate builds. It counts edges where run-model sees them. */
#include "kinds/model/edge_map.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct edge_map unshared, *map = &unshared;
static _Thread_local uint16_t last_block;

/* Without the variable, as in a replay, nobody reads the counts. */
__attribute__((constructor)) static void share_map(void) {
    const char *path = getenv(EDGE_MAP_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    void *shared = mmap(NULL, sizeof *map, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    map = shared == MAP_FAILED ? map : shared;
    close(fd);
}

void __sanitizer_cov_trace_pc(void) {
    uintptr_t place = (uintptr_t)__builtin_return_address(0) - (uintptr_t)__sanitizer_cov_trace_pc;
    uint16_t block = (uint16_t)((uint32_t)place * 0x9e3779b1U >> 16);
    uint8_t *count = &map->counts[(block ^ last_block) % EDGE_SLOTS];
    *count += *count < UINT8_MAX;
    last_block = block >> 1;
}
