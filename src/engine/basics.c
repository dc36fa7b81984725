#include "engine/basics.h"

#include "engine/descriptors.h"
#include "engine/protocol.h"

#include <fcntl.h>

enum { CACHE_LINE_BYTES = 64, EXIT_ENGINE_FAILURE = 2 };

void *region_take(struct region *region, size_t bytes) {
    bytes = (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    if (bytes > (size_t)(region->end - region->next))
        engine_fail("the target has more edges than the engine has room for");
    void *block = region->next;
    region->next += bytes;
    return block;
}

int engine_log_fd(void) {
    int fd = descriptors_find(LOG_FD);
    return fd >= 0 ? fd : STDERR_FILENO;
}

uint64_t engine_log_size(void) {
    long size = syscall(SYS_lseek, engine_log_fd(), 0L, SEEK_END);
    return size > 0 ? (uint64_t)size : 0;
}

void engine_log(const char *text) {
    size_t size = 0;
    while (((const volatile char *)text)[size])
        size++;
    syscall(SYS_write, engine_log_fd(), text, size);
}

void engine_fail(const char *what) {
    engine_log(ENGINE_TAG "cannot start: ");
    engine_log(what);
    engine_log("\n");
    _exit(EXIT_ENGINE_FAILURE);
}
