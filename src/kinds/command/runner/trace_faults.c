/* Preloaded into every process of a command, so that a crash without a sanitizer prints its stack
 * too. Reports go to the command's stderr, even where a process has redirected its own. */
#include "engine/stack.h"
#include "kinds/command/runner/watch_command.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REPORT_FD_BASE = 200 }; /* above those that scripts use */

static char stderr_path[WATCH_PATH_BYTES];
static int report_fd;
static void (*set_report_fd)(void *fd);

/* -1 if this process's stderr is the command's already. */
static int open_command_stderr(void) {
    struct stat ours, commands;
    if (stat(stderr_path, &commands) != 0 ||
        (fstat(STDERR_FILENO, &ours) == 0 && ours.st_dev == commands.st_dev &&
         ours.st_ino == commands.st_ino))
        return -1;
    return open(stderr_path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static void restore_stderr(void) {
    int fd = open_command_stderr();
    if (fd >= 0 && fd != STDERR_FILENO) {
        dup2(fd, STDERR_FILENO);
        close(fd);
    }
}

static void report_crash(int number, siginfo_t *info, void *context) {
    restore_stderr();
    stack_print_and_die(number, info, context);
}

/* A sanitizer forgets its descriptor in a forked child. */
static void direct_reports(void) {
    set_report_fd((void *)(intptr_t)report_fd); // NOLINT(performance-no-int-to-ptr)
}

/* gcc's UBSan starts at its first report, and then closes the descriptor that it was given. */
EXPORTED void __ubsan_on_report(void);
void __ubsan_on_report(void) {
    restore_stderr();
}

static void keep_sanitizer_reports(void) {
    set_report_fd = (void (*)(void *))dlsym(RTLD_DEFAULT, "__sanitizer_set_report_fd");
    int fd = set_report_fd ? open_command_stderr() : -1;
    if (fd < 0)
        return;
    report_fd = fcntl(fd, F_DUPFD_CLOEXEC, REPORT_FD_BASE);
    close(fd);
    if (report_fd >= 0 && pthread_atfork(NULL, NULL, direct_reports) == 0)
        direct_reports();
}

__attribute__((constructor)) static void catch_faults(void) {
    const char *path = getenv(WATCH_STDERR_VARIABLE);
    int saved = errno;
    snprintf(stderr_path, sizeof stderr_path, "%s", path ? path : "");
    keep_sanitizer_reports();
    stack_prepare();
    stack_catch_signals(report_crash);
    errno = saved;
}
