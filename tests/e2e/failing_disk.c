/* Preloaded into fuzzgate: at its Nth change to the disk it is killed, or the disk is full from
 * then on. FAULT_AT gives N, and FAULT is `kill` or `full`. At the end it says on stderr how
 * many changes it saw, and whether it refused any. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static long changes, fault_at;
static bool kills, refused;

__attribute__((constructor)) static void start(void) {
    const char *at = getenv("FAULT_AT"), *fault = getenv("FAULT");
    fault_at = at ? strtol(at, NULL, 10) : 0;
    kills = fault && strcmp(fault, "kill") == 0;
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void report(void) {
    dprintf(STDERR_FILENO, "failing disk: %ld changes%s\n", changes,
            refused ? ", some refused" : "");
}

static bool is_full(void) {
    if (++changes < fault_at)
        return false;
    if (kills)
        raise(SIGKILL);
    refused = true;
    errno = ENOSPC;
    return true;
}

/* Shared memory has no link. */
static bool is_on_disk(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0;
}

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

ssize_t write(int fd, const void *data, size_t size) {
    return is_on_disk(fd) && is_full() ? -1 : REAL(write)(fd, data, size);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t at) {
    return is_on_disk(fd) && is_full() ? -1 : REAL(pwrite64)(fd, data, size, at);
}

int rename(const char *from, const char *to) {
    return is_full() ? -1 : REAL(rename)(from, to);
}

/* A file system that copies on write needs room even for this. */
int unlink(const char *path) {
    return is_full() ? -1 : REAL(unlink)(path);
}
