/* Descendants are known by their soft RLIMIT_LOCKS, which we set to a random number. Linux has not
 * enforced that limit since 2.4, and a process keeps it through setsid, exec, a new environment and
 * the loss of its parent. */
#include "os/watchdog.h"

#include "base/files.h"
#include "os/process.h"
#include "os/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t watchdog;

/* Returns false for a zombie, which may have no parent left to reap it. */
static bool end_if_marked(pid_t pid, const void *mark) {
    struct rlimit limit;
    return prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 &&
           limit.rlim_cur == *(const rlim_t *)mark && kill(pid, SIGKILL) == 0 &&
           process_figure(pid, "status", "VmSize:") > 0;
}

/* The watchdog drops our session, name, environment and mark, so that whatever kills us by one of
 * those spares it. */
_Noreturn static void watch(int parent_pipe, rlim_t mark) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "fg-watchdog");
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    for (char **variable = environ; *variable; variable++)
        explicit_bzero(*variable, strlen(*variable));
    if (chdir("/") != 0 || dup2(parent_pipe, STDIN_FILENO) < 0)
        _exit(1);
    closefrom(STDIN_FILENO + 1);
    while (read(STDIN_FILENO, &(char){0}, 1) < 0 && errno == EINTR)
        ;
    process_end_matching(end_if_marked, &mark);
    path_remove(scratch_path());
    _exit(0);
}

bool watchdog_start(struct error *error) {
    int parent_pipe[2];
    rlim_t mark = 0;
    scratch_path(); /* both processes need the same name */
    if (getrandom(&mark, sizeof mark, 0) != sizeof mark || pipe2(parent_pipe, O_CLOEXEC) != 0)
        return error_system(error, "start", "the watchdog");
    mark = mark >> 2 | 1ULL << 62; /* neither infinite nor a limit that anyone would choose */
    watchdog = fork();
    if (watchdog == 0)
        watch(parent_pipe[0], mark);
    close(parent_pipe[0]);
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){mark, RLIM_INFINITY});
    if (watchdog < 0)
        return error_system(error, "start", "the watchdog");
    process_keep(watchdog);
    return true;
}

void watchdog_finish(void) {
    if (watchdog > 0)
        process_kill(watchdog);
    process_end_all();
    path_remove(scratch_path());
}
