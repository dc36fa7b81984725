/* Preloaded into fuzzgate: each process that it starts gets the signal SIGNAL before its exec,
 * or before it tries a namespace. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int number;

__attribute__((constructor)) static void start(void) {
    const char *text = getenv("SIGNAL");
    number = text ? (int)strtol(text, NULL, 10) : 0;
    unsetenv("LD_PRELOAD");
}

int execve(const char *path, char *const argv[], char *const envp[]) {
    kill(getpid(), number);
    return (int)syscall(SYS_execve, path, argv, envp);
}

int unshare(int flags) {
    kill(getpid(), number);
    return (int)syscall(SYS_unshare, flags);
}
