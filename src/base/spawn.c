#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SPARE_FD_BASE = 256, STACK_BYTES = 1 << 16, NUDGE_MS = 50, MAX_NUDGES = 600 };

struct birth {
    const struct launch *launch;
    const char *program;
    pid_t parent;
    int report; /* closed by the exec, or given the errno of a failure */
    sigset_t mask;
};

/* Our handlers would act on our memory, and take the child's signals for ours. */
static void restore_signals(const sigset_t *mask) {
    struct sigaction action;
    for (int number = 1; number <= SIGSYS; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            action.sa_handler != SIG_DFL)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
}

/* Returns only on a failure, with errno set. */
static void become(const struct launch *launch, const char *program, pid_t parent) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent || (launch->folder && chdir(launch->folder) != 0))
        return;
    int spare[LAUNCH_MAX_FDS], null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (size_t i = 0; i < launch->fd_count; i++)
        spare[i] = fcntl(launch->fds[i].ours, F_DUPFD_CLOEXEC, SPARE_FD_BASE);
    for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    for (size_t i = 0; i < launch->fd_count; i++)
        if (dup2(spare[i], launch->fds[i].theirs) < 0)
            return;
    if (launch->for_target) {
        personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
        /* The kernel ignores a limit of 0 when cores are piped to a handler, but honours 1. */
        if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) != 0)
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    }
    execve(program, (char *const *)launch->argv.items,
           launch->environment.count ? (char *const *)launch->environment.items : environ);
}

/* Runs in our memory, so it makes only system calls. */
static int child_main(void *argument) {
    const struct birth *birth = argument;
    int report = fcntl(birth->report, F_DUPFD_CLOEXEC, SPARE_FD_BASE);
    restore_signals(&birth->mask);
    become(birth->launch, birth->program, birth->parent);
    return write(report, &errno, sizeof errno) < 0 ? 126 : 127;
}

/* 0, or why there was no exec. Someone may have stopped the child. No call here fails while the
 * child lives, which matters because it shares our errno. */
static int await_exec(pid_t pid, int report) {
    for (int nudges = 0; nudges < MAX_NUDGES; nudges++) {
        int reason = 0;
        if (poll(&(struct pollfd){.fd = report, .events = POLLIN}, 1, NUDGE_MS) > 0)
            return read(report, &reason, sizeof reason) < 0 ? errno : reason;
        kill(pid, SIGCONT);
    }
    return ETIMEDOUT;
}

/* fork would cost more with each target that we hold. vfork and posix_spawn wait for the exec
 * without a limit. */
pid_t spawn(const struct launch *launch, const char *program) {
    _Alignas(16) char stack[STACK_BYTES];
    int report[2];
    sigset_t all;
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    struct birth birth = {launch, program, getpid(), report[1], {{0}}};
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &birth.mask);
    pid_t pid = clone(child_main, stack + sizeof stack, CLONE_VM | SIGCHLD, &birth);
    if (pid < 0 && errno == EINVAL) /* an emulator shares memory only between threads */
        pid = clone(child_main, stack + sizeof stack, SIGCHLD, &birth);
    close(report[1]);
    int reason = pid < 0 ? errno : await_exec(pid, report[0]);
    if (reason && pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    close(report[0]);
    sigprocmask(SIG_SETMASK, &birth.mask, NULL);
    errno = reason;
    return reason ? -1 : pid;
}
