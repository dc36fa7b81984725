#include "os/lock.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "os/events.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BRIEF_SECONDS = 60,
    OVERTIME_SECONDS = 1, /* lets runs that end together store their results */
    LAST_CHANCE_SECONDS = 1,
    PAUSE_US = 2000,
    PAUSES_PER_CHECK = 50, /* of whether the holder is suspended */
    PROC_FILE_MAX_BYTES = 1 << 24,
};

/* All waits count against the time box of this process. */
static struct {
    double deadline, overtime;
    struct map failed; /* the keys of the files whose last wait ended without the lock */
} waits = {.deadline = INFINITY};

void lock_set_deadline(double deadline) {
    waits.deadline = deadline;
    waits.overtime = 0;
}

static void pause_once(void) {
    double before = now();
    usleep(PAUSE_US);
    waits.overtime += fmax(0, now() - fmax(before, waits.deadline));
}

/* The process that has locked this file, if it is stopped; else 0. One on another machine or in
 * another container cannot be seen, and is waited for like one that runs. */
static int suspended_holder(const char *file) {
    SCOPED(arena) arena = {0};
    struct bytes rest = file_contents(&arena, "/proc/locks", PROC_FILE_MAX_BYTES), line;
    while (bytes_next_line(&rest, &line)) {
        if (!bytes_contain(line, file) || bytes_contain(line, "->"))
            continue;
        int pid = (int)bytes_number(bytes_after(line, "WRITE"), 10);
        const char *status = arena_printf(&arena, "/proc/%d/status", pid);
        if (bytes_contain(file_contents(&arena, status, PROC_FILE_MAX_BYTES), "State:\tT"))
            return pid;
    }
    return 0;
}

/* False with errno set. */
static bool wait_for(int fd, const char *file, double deadline, bool brief) {
    double last_chance = INFINITY;
    for (size_t pauses = 0; flock(fd, LOCK_EX | LOCK_NB) != 0; pauses++) {
        if (errno != EWOULDBLOCK)
            return false;
        if (pauses % PAUSES_PER_CHECK == 1)
            last_chance = events_interrupt() || suspended_holder(file)
                              ? fmin(last_chance, now() + LAST_CHANCE_SECONDS)
                              : INFINITY;
        if (now() >= fmin(deadline, last_chance) || (brief && waits.overtime >= OVERTIME_SECONDS)) {
            errno = EWOULDBLOCK;
            return false;
        }
        pause_once();
    }
    return true;
}

static bool explain_busy(const char *path, const char *file, struct error *error) {
    int pid = suspended_holder(file);
    error_set(error, "another command holds %s", path);
    return pid ? error_hint(error, "process %d is suspended: resume it or end it", pid)
               : error_hint(error, "try again when that has ended; if another fuzzgate is "
                                   "suspended, resume it or end it");
}

static bool acquire(struct lock *lock, const char *path, double deadline, bool brief,
                    struct error *error) {
    struct stat status = {0};
    *lock = (struct lock){.fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
    if (lock->fd < 0)
        return error_system(error, "lock", path);
    fstat(lock->fd, &status);
    SCOPED(arena) arena = {0};
    /* The file's inode, as /proc/locks writes it. */
    const char *file = arena_printf(&arena, ":%ju ", (uintmax_t)status.st_ino);
    lock->held =
        wait_for(lock->fd, file, brief && map_has(&waits.failed, file) ? 0 : deadline, brief);
    if (lock->held) {
        map_remove(&waits.failed, file);
        return true;
    }
    fd_release(&lock->fd);
    lock->busy = errno == EWOULDBLOCK;
    if (lock->busy && brief)
        map_add(&waits.failed, file);
    return lock->busy ? explain_busy(path, file, error) : error_system(error, "lock", path);
}

bool lock_acquire(struct lock *lock, const char *path, struct error *error) {
    return acquire(lock, path, now() + BRIEF_SECONDS, true, error);
}

bool lock_acquire_by(struct lock *lock, const char *path, double deadline, struct error *error) {
    return acquire(lock, path, deadline, false, error);
}

void lock_close(struct lock *lock) {
    if (lock->held)
        close(lock->fd);
    lock->held = false;
}

bool lock_is_held(const char *path) {
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
}
