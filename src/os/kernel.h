/* Single calls that differ between systems. They are inline and need only libc, so that the support
 * programs which run beside a target can use them too. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Opens an empty file that lives in memory and is closed by an exec. Returns -1 on failure. */
static inline int memory_file_open(const char *name) {
    return memfd_create(name, MFD_CLOEXEC);
}

/* Frees the memory of the file's first `size` bytes. Its size and offsets do not change. */
static inline void memory_file_drop_start(int fd, off_t size) {
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, size);
}

/* Both ends are closed by an exec. */
static inline bool pipe_open(int ends[2]) {
    return pipe2(ends, O_CLOEXEC) == 0;
}

/* A path by which another process can open our `fd`. The caller frees it. NULL on failure. */
static inline char *descriptor_path(int fd) {
    char *path;
    return fd >= 0 && asprintf(&path, "/proc/%d/fd/%d", (int)getpid(), fd) >= 0 ? path : NULL;
}

/* Writes the path of the running executable, or "" on failure. */
static inline bool executable_path(char path[PATH_MAX]) {
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[size > 0 ? size : 0] = '\0';
    return size > 0;
}

static inline void signal_on_parent_death(int number) {
    prctl(PR_SET_PDEATHSIG, number);
}

/* "SEGV" for SIGSEGV; NULL for a signal that has no name. */
static inline const char *signal_name(int number) {
    return sigabbrev_np(number);
}

/* A non-blocking descriptor that becomes readable when a watched file is opened; -1 on failure. */
static inline int open_watch_create(void) {
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

/* Negative on failure. */
static inline int open_watch_add(int watch, const char *path) {
    return inotify_add_watch(watch, path, IN_OPEN);
}
