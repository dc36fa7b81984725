#include "os/detach.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENVIRONMENT_MAX_BYTES = 1 << 22, SPARE_FD = 10 };

_Noreturn static void exec_detached(struct launch launch, int log, int kept) {
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC),
        spare = fcntl(kept, F_DUPFD_CLOEXEC, SPARE_FD);
    if (null < 0 || spare < 0)
        _exit(127);
    setsid();
    /* This limit is how our watchdog knows what to end: see os/watchdog.c. */
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    dup2(null, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    dup2(spare, DETACHED_KEPT_FD);
    closefrom(DETACHED_KEPT_FD + 1);
    if (chdir(launch.folder) == 0)
        execve(launch.argv.items[0], (char *const *)launch.argv.items,
               (char *const *)launch.environment.items);
    _exit(127);
}

bool detach_start(struct launch launch, const char *log, int kept, pid_t *pid,
                  struct error *error) {
    int ids[2];
    SCOPED_FD int log_fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log_fd < 0 || pipe2(ids, O_CLOEXEC) != 0)
        return error_system(error, "write", log);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    pid_t between = fork();
    if (between == 0) {
        pid_t last = fork();
        if (last == 0)
            exec_detached(launch, log_fd, kept);
        _exit(write(ids[1], &last, sizeof last) < 0);
    }
    close(ids[1]);
    /* The pipe ends once the process has its own session, so that a hangup cannot reach it. */
    bool ok = between > 0 && read(ids[0], pid, sizeof *pid) == sizeof *pid && *pid > 0 &&
              read(ids[0], &(char){0}, 1) == 0;
    if (between > 0)
        waitpid(between, NULL, 0);
    close(ids[0]);
    return ok || error_system(error, "run", launch.argv.items[0]);
}

/* The signal goes through the descriptor, so it cannot reach a later process with the same id. */
bool marked_signal(pid_t pid, const char *mark, int number) {
    SCOPED(arena) arena = {0};
    SCOPED_FD int fd =
        open(arena_printf(&arena, "/proc/%d", (int)pid), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || pid == getpid())
        return false;
    struct bytes variables = file_contents(
        &arena, arena_printf(&arena, "/proc/self/fd/%d/environ", fd), ENVIRONMENT_MAX_BYTES);
    return strings_contain(bytes_split(&arena, variables, ""), mark) &&
           (syscall(SYS_pidfd_send_signal, fd, number, NULL, 0) == 0 ||
            (errno != ESRCH && kill(pid, number) == 0));
}

static bool kill_marked(pid_t pid, const void *mark) {
    return marked_signal(pid, mark, SIGKILL);
}

void marked_end_all(const char *mark) {
    process_end_matching(kill_marked, mark);
}
