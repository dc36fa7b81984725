#include "base/lock.h"

#include "base/events.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { BRIEF_SECONDS = 60, INTERRUPTED_SECONDS = 1, FIRST_NAP_US = 200, LONGEST_NAP_US = 10000 };

int lock_take(const char *path, double deadline) {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return LOCK_FAILED;
    for (useconds_t nap = FIRST_NAP_US; flock(fd, LOCK_EX | LOCK_NB) != 0;) {
        int reason = errno;
        if (events_interrupt())
            deadline = earlier(deadline, now() + INTERRUPTED_SECONDS);
        if (reason != EWOULDBLOCK || now() >= deadline) {
            close(fd);
            errno = reason;
            return reason == EWOULDBLOCK ? LOCK_HELD : LOCK_FAILED;
        }
        usleep(nap);
        nap += nap < LONGEST_NAP_US ? FIRST_NAP_US : 0;
    }
    return fd;
}

int lock_take_brief(const char *path) {
    return lock_take(path, now() + BRIEF_SECONDS);
}

bool lock_check(int lock, const char *path, struct error *error) {
    if (lock != LOCK_HELD)
        return lock >= 0 || error_system(error, "lock", path);
    error_set(error, "another command holds %s", path);
    return error_hint(error, "if another fuzzgate is suspended, resume it or end it");
}

void lock_release(int lock) {
    if (lock >= 0)
        close(lock);
}
