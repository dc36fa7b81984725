/* Preloaded into every process of a command. A shell hides how the processes of a pipeline or a
 * script ended, so this notes what each parent learns from waiting.  */
#include "kinds/command/runner/watch_command.h"

#include "os/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char endings_path[WATCH_PATH_BYTES];
static __typeof__(&wait4) next_wait4;
static __typeof__(&waitid) next_waitid;

/* Safe in a signal handler, where shells wait. */
static void note(enum ending_kind kind, int status) {
    int saved = errno, fd = open(endings_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd >= 0) {
        ssize_t written = write(fd, &(struct ending){kind, status}, sizeof(struct ending));
        (void)written; /* run-command still reads stderr */
        close(fd);
    }
    errno = saved;
}

static void find_next_functions(void) {
    next_wait4 = (__typeof__(&wait4))dlsym(RTLD_NEXT, "wait4");
    next_waitid = (__typeof__(&waitid))dlsym(RTLD_NEXT, "waitid");
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    int own = 0;
    status = status ? status : &own;
    if (!next_wait4)
        find_next_functions();
    pid_t ended = next_wait4(pid, status, options, usage);
    if (ended > 0 && *status && (WIFEXITED(*status) || WIFSIGNALED(*status)))
        note(ENDING_OF_CHILD, *status);
    return ended;
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *usage) {
    return wait4(-1, status, options, usage);
}

EXPORTED pid_t waitpid(pid_t pid, int *status, int options) {
    return wait4(pid, status, options, NULL);
}

EXPORTED pid_t wait(int *status) {
    return wait4(-1, status, 0, NULL);
}

EXPORTED int waitid(idtype_t type, id_t id, siginfo_t *info, int options) {
    if (!next_waitid)
        find_next_functions();
    int result = next_waitid(type, id, info, options);
    if (result != 0 || !info || !info->si_pid || !info->si_status)
        return result;
    if (info->si_code == CLD_EXITED)
        note(ENDING_OF_CHILD, W_EXITCODE(info->si_status, 0));
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        note(ENDING_OF_CHILD, W_EXITCODE(0, info->si_status));
    return result;
}

static void note_exit(int code, void *unused) {
    (void)unused;
    note(ENDING_OF_SUBJECT, code & UINT8_MAX);
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && strncmp(text, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes != NULL;
}

/* What is under test, as opposed to the `grep` or the shell around it. */
static bool is_subject(void) {
    static const char *const system[] = {"/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/",
                                         "/sbin/",    "/nix/",      NULL};
    static const char *const interpreters[] = {"python", "node", "ruby", "php",
                                               "lua",    "java", NULL};
    char path[PATH_MAX] = "";
    return executable_path(path) && (!starts_with_any(path, system) ||
                                     starts_with_any(strrchr(path, '/') + 1, interpreters));
}

__attribute__((constructor)) static void start_watching(void) {
    const char *path = getenv(WATCH_ENDINGS_VARIABLE);
    int saved = errno;
    snprintf(endings_path, sizeof endings_path, "%s", path ? path : "");
    find_next_functions();
    if (is_subject())
        on_exit(note_exit, NULL);
    errno = saved;
}
