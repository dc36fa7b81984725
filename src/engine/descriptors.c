#include "engine/descriptors.h"

#include "engine/protocol.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { FILE_COUNT = NOTIFY_FD - WORKER_FD + 1, SEARCHED_FDS = 1024 };

static struct file {
    int fd; /* 0 if the process never had it */
    dev_t device;
    ino_t inode;
} files[FILE_COUNT];

static pid_t holder;

void descriptors_note(void) {
    struct stat status;
    for (int i = 0; i < FILE_COUNT; i++)
        files[i] = syscall(SYS_fstat, WORKER_FD + i, &status) == 0
                       ? (struct file){WORKER_FD + i, status.st_dev, status.st_ino}
                       : (struct file){0};
}

static bool is_same(const struct file *file, int fd, const char *path) {
    struct stat status;
    return syscall(SYS_newfstatat, fd, path, &status, AT_EMPTY_PATH) == 0 &&
           status.st_dev == file->device && status.st_ino == file->inode;
}

/* Returns the end of what it wrote. A sanitizer intercepts sprintf, and may hold its locks here. */
static char *append(char *at, const volatile char *text, unsigned number) {
    unsigned unit = 1;
    while (*text)
        *at++ = *text++;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit; unit /= 10)
        *at++ = (char)('0' + number / unit % 10);
    *at = '\0';
    return at;
}

static int reopen(const struct file *file, int flags) {
    char path[48], *end = append(path, "/proc/", (unsigned)holder);
    for (unsigned number = WORKER_FD; holder > 0 && number < SEARCHED_FDS; number++) {
        append(end, "/fd/", number);
        if (!is_same(file, AT_FDCWD, path))
            continue;
        long low = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_NOCTTY | flags),
             high = syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, NOTIFY_FD + 1);
        syscall(SYS_close, low);
        return (int)high;
    }
    return -1;
}

int descriptors_find(int number) {
    struct file *file = &files[number - WORKER_FD];
    if (!file->fd)
        return -1;
    if (!is_same(file, file->fd, ""))
        file->fd = number == LOG_FD && is_same(file, STDERR_FILENO, "")
                       ? (int)syscall(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, NOTIFY_FD + 1)
                       : reopen(file, number == NOTIFY_FD ? O_NONBLOCK : O_APPEND);
    return file->fd;
}

/* It sends no signal when it ends, which hides it from the harness's calls of wait. */
void descriptors_hold(void) {
    long parent = syscall(SYS_getpid);
    if ((holder = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L)) != 0)
        return;
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0L, 0L, 0L);
    while (syscall(SYS_getppid) == parent)
        syscall(SYS_ppoll, NULL, 0L, NULL, NULL, 0L);
    syscall(SYS_exit_group, 0);
}

void descriptors_take_back(pid_t fork_server) {
    for (int number = WORKER_FD; number <= NOTIFY_FD; number++)
        descriptors_find(number);
    if (holder > 0 && kill(holder, SIGKILL) == 0)
        waitpid(holder, NULL, __WALL);
    holder = fork_server;
}

void descriptors_renumber(void) {
    for (int number = WORKER_FD; number <= NOTIFY_FD; number++) {
        int fd = descriptors_find(number);
        if (fd >= 0)
            dup2(fd, number);
    }
}
