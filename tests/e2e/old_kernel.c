/* Preloaded into fuzzgate: the system refuses namespaces, as containers do, and has the version
 * LANDLOCK of Landlock at the most. With 0 it has none. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { ARGUMENTS = 6 };

static long (*real_syscall)(long, ...);
static long newest;

__attribute__((constructor)) static void start(void) {
    const char *text = getenv("LANDLOCK");
    real_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    newest = text ? strtol(text, NULL, 10) : 1000;
}

int unshare(int flags) {
    (void)flags;
    errno = EPERM;
    return -1;
}

long syscall(long number, ...) {
    long words[ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_landlock_create_ruleset && newest == 0) {
        errno = ENOSYS;
        return -1;
    }
    long result = real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    return number == SYS_landlock_create_ruleset && !words[0] && result > newest ? newest : result;
}
