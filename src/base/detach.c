#include "base/detach.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    END_ROUNDS = 200,
    ROUND_MICROSECONDS = 10000,
    ENVIRONMENT_MAX_BYTES = 1 << 22,
    SPARE_FD = 10
};

_Noreturn static void become_detached(struct launch launch, int log, int kept) {
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC),
        spare = fcntl(kept, F_DUPFD_CLOEXEC, SPARE_FD);
    if (null < 0 || spare < 0)
        _exit(127);
    setsid();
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
    int ids[2], begun[2], log_fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log_fd < 0 || pipe2(ids, O_CLOEXEC) != 0 || pipe2(begun, O_CLOEXEC) != 0)
        return error_system(error, "write", log);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    pid_t between = fork();
    if (between == 0) {
        pid_t last = fork();
        if (last == 0)
            become_detached(launch, log_fd, kept);
        _exit(write(ids[1], &last, sizeof last) < 0);
    }
    close(log_fd);
    close(ids[1]);
    close(begun[1]);
    /* The second pipe ends once it has its own session, so that a hangup cannot reach it. */
    bool ok = between > 0 && read(ids[0], pid, sizeof *pid) == sizeof *pid && *pid > 0 &&
              read(begun[0], &(char){0}, 1) == 0;
    if (between > 0)
        waitpid(between, NULL, 0);
    close(ids[0]);
    close(begun[0]);
    return ok || error_system(error, "run", launch.argv.items[0]);
}

/* The descriptor stands for the very process whose mark was read, even if its id is used again. */
bool marked_signal(pid_t pid, const char *mark, int number) {
    struct arena arena = {0};
    int fd = pid > 0 && pid != getpid() ? open(arena_printf(&arena, "/proc/%d", (int)pid),
                                               O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                                        : -1;
    struct bytes rest =
        fd >= 0 ? file_contents(&arena, arena_printf(&arena, "/proc/self/fd/%d/environ", fd),
                                ENVIRONMENT_MAX_BYTES)
                : bytes_of("");
    bool marked = false;
    for (const char *at = rest.data; at < rest.data + rest.size && !marked; at += strlen(at) + 1)
        marked = strcmp(at, mark) == 0;
    marked = marked && (syscall(SYS_pidfd_send_signal, fd, number, NULL, 0) == 0 ||
                        (errno != ESRCH && kill(pid, number) == 0));
    if (fd >= 0)
        close(fd);
    arena_release(&arena);
    return marked;
}

void marked_end_all(const char *mark) {
    for (int round = 0, found = 1; found && round < END_ROUNDS; round++) {
        struct arena arena = {0};
        struct strings names = {0};
        bool listed = folder_names(&arena, "/proc", &names, &(struct error){0});
        found = 0;
        for (size_t i = 0; listed && i < names.count; i++)
            found += marked_signal((pid_t)strtol(names.items[i], NULL, 10), mark, SIGKILL);
        arena_release(&arena);
        if (found)
            usleep(ROUND_MICROSECONDS);
    }
}
