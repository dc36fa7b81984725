#include "os/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

bool shared_open(struct shared *shared, size_t size, struct error *error) {
    int fd = memfd_create("fuzzgate", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = MAP_FAILED;
    /* Sealed, because a target that shortened the file would make our next read a SIGBUS. */
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (memory != MAP_FAILED) {
        *shared = (struct shared){fd, memory, size};
        return true;
    }
    error_system(error, "make", "shared memory for the workers");
    if (fd >= 0)
        close(fd);
    return error_hint(error, "it is large but sparse: lift any `ulimit -v` or `ulimit -f`");
}

void shared_close(struct shared *shared) {
    if (shared->memory) {
        munmap(shared->memory, shared->size);
        close(shared->fd);
    }
    *shared = (struct shared){0};
}
