/* A library that is preloaded into the programs of a build. It logs each path that they read, look
 * for, list, run or write; build/read_log.h has the format. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include "build/read_log.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The wrappers take their names from labels, so that libc's declarations do not matter. */
#define WRAPPER(type, name, parameters)                                                            \
    __attribute__((visibility("default"))) type wrap_##name parameters __asm__(#name);             \
    type wrap_##name parameters
#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *real;                                                                         \
        (__typeof__(&wrap_##name))(real ? real : (real = dlsym(RTLD_NEXT, #name)));                \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): lists of arguments bring their own
static char own_path[PATH_MAX], log_path[PATH_MAX + sizeof READ_LOG_SUFFIX];

/* Writes the folder that `at` stands for, and returns the end of its name. */
static char *put_folder(char *out, int at) {
    char digits[16] = "", *digit = digits + sizeof digits - 1, link[32] = "/proc/self/fd/";
    if (at == AT_FDCWD) {
        long size = syscall(SYS_getcwd, out, PATH_MAX);
        return size > 0 ? out + size - 1 : out;
    }
    for (int rest = at; rest > 0 || !*digit; rest /= 10)
        *--digit = (char)('0' + rest % 10);
    memcpy(link + sizeof "/proc/self/fd/" - 1, digit, (size_t)(digits + sizeof digits - digit));
    long size = syscall(SYS_readlinkat, AT_FDCWD, link, out, PATH_MAX);
    return size > 0 ? out + size : out;
}

/* The log is opened for each record, because a program may close descriptors that it does not
 * know. One write appends the record whole. */
static void note(enum read_use use, int at, const char *path) {
    char record[2 * PATH_MAX + NAME_MAX + 8], *end = record;
    int saved = errno;
    if (!*log_path || !path || !*path || strlen(path) >= PATH_MAX)
        return;
    *end++ = (char)use;
    end = stpncpy(end, program_invocation_short_name, NAME_MAX);
    *end++ = '\0';
    if (*path != '/') {
        end = put_folder(end, at);
        *end++ = '/';
    }
    end = stpcpy(end, path) + 1;
    long fd = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd >= 0) {
        /* A log with a gap must not be trusted, so it is removed. */
        if (syscall(SYS_write, fd, record, end - record) != end - record)
            syscall(SYS_unlinkat, AT_FDCWD, log_path, 0);
        syscall(SYS_close, fd);
    }
    errno = saved;
}

static void note_result(bool ok, enum read_use use, int at, const char *path) {
    if (ok)
        note(use, at, path);
    else if (use != USE_WRITTEN && errno != EFAULT)
        note(errno == ENOENT ? USE_ABSENT : USE_TESTED, at, path);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    if (library->dlpi_name[0] == '/')
        note(USE_LOADED, AT_FDCWD, library->dlpi_name);
    return 0;
}

__attribute__((constructor)) static void start(void) {
    char program[PATH_MAX] = "";
    Dl_info self;
    if (!dladdr(own_path, &self) || strlen(self.dli_fname) >= PATH_MAX)
        return;
    stpcpy(own_path, self.dli_fname);
    stpcpy(stpcpy(log_path, own_path), READ_LOG_SUFFIX);
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    note(USE_LOADED, AT_FDCWD, program);
    dl_iterate_phdr(note_library, NULL);
}

static enum read_use use_of_flags(int flags) {
    if (flags & (O_WRONLY | O_CREAT | O_TRUNC))
        return USE_WRITTEN;
    return flags & O_PATH ? USE_TESTED : USE_READ;
}

/* Wraps a call that works on `path`, relative to `at`, and has succeeded if `ok`. */
#define WRAP(type, name, parameters, arguments, ok, use, at)                                       \
    WRAPPER(type, name, parameters) {                                                              \
        type result = REAL(name) arguments;                                                        \
        note_result(ok, use, at, path);                                                            \
        return result;                                                                             \
    }
#define WRAP_STATUS(name, parameters, arguments, use, at)                                          \
    WRAP(int, name, parameters, arguments, result >= 0, use, at)

#define WRAP_OPEN(name, at, parameters, ...)                                                       \
    WRAPPER(int, name, parameters) {                                                               \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int mode = flags & (O_CREAT | __O_TMPFILE) ? va_arg(rest, int) : 0;                        \
        va_end(rest);                                                                              \
        int fd = REAL(name)(__VA_ARGS__, flags, mode);                                             \
        note_result(fd >= 0, use_of_flags(flags), at, path);                                       \
        return fd;                                                                                 \
    }

/* libc has each of these twice, for the two sizes of a file offset. */
#define WRAP_FILE_CALLS(bits)                                                                      \
    WRAP_OPEN(open##bits, AT_FDCWD, (const char *path, int flags, ...), path)                      \
    WRAP_OPEN(openat##bits, at, (int at, const char *path, int flags, ...), at, path)              \
    WRAP_STATUS(__open##bits##_2, (const char *path, int flags), (path, flags),                    \
                use_of_flags(flags), AT_FDCWD)                                                     \
    WRAP_STATUS(__openat##bits##_2, (int at, const char *path, int flags), (at, path, flags),      \
                use_of_flags(flags), at)                                                           \
    WRAP(void *, fopen##bits, (const char *path, const char *mode), (path, mode), result,          \
         *mode == 'r' ? USE_READ : USE_WRITTEN, AT_FDCWD)                                          \
    WRAP(void *, freopen##bits, (const char *path, const char *mode, void *file),                  \
         (path, mode, file), result, *mode == 'r' ? USE_READ : USE_WRITTEN, AT_FDCWD)              \
    WRAP_STATUS(creat##bits, (const char *path, int mode), (path, mode), USE_WRITTEN, AT_FDCWD)    \
    WRAP_STATUS(mkstemp##bits, (char *path), (path), USE_WRITTEN, AT_FDCWD)                        \
    WRAP_STATUS(stat##bits, (const char *path, void *out), (path, out), USE_TESTED, AT_FDCWD)      \
    WRAP_STATUS(lstat##bits, (const char *path, void *out), (path, out), USE_TESTED, AT_FDCWD)     \
    WRAP_STATUS(fstatat##bits, (int at, const char *path, void *out, int flags),                   \
                (at, path, out, flags), USE_TESTED, at)                                            \
    WRAP_STATUS(__xstat##bits, (int version, const char *path, void *out), (version, path, out),   \
                USE_TESTED, AT_FDCWD)                                                              \
    WRAP_STATUS(__lxstat##bits, (int version, const char *path, void *out), (version, path, out),  \
                USE_TESTED, AT_FDCWD)

WRAP_FILE_CALLS()
WRAP_FILE_CALLS(64)
WRAP_STATUS(statx, (int at, const char *path, int flags, unsigned mask, void *out),
            (at, path, flags, mask, out), USE_TESTED, at)
WRAP_STATUS(access, (const char *path, int mode), (path, mode), USE_TESTED, AT_FDCWD)
WRAP_STATUS(eaccess, (const char *path, int mode), (path, mode), USE_TESTED, AT_FDCWD)
WRAP_STATUS(faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags),
            USE_TESTED, at)
WRAP(void *, opendir, (const char *path), (path), result, USE_LISTED, AT_FDCWD)
WRAP(char *, mkdtemp, (char *path), (path), result, USE_WRITTEN, AT_FDCWD)
WRAP_STATUS(mkdir, (const char *path, int mode), (path, mode), USE_WRITTEN, AT_FDCWD)
WRAP_STATUS(mkdirat, (int at, const char *path, int mode), (at, path, mode), USE_WRITTEN, at)
WRAP_STATUS(rename, (const char *from, const char *path), (from, path), USE_WRITTEN, AT_FDCWD)
WRAP_STATUS(renameat, (int from_at, const char *from, int at, const char *path),
            (from_at, from, at, path), USE_WRITTEN, at)
WRAP_STATUS(renameat2, (int from_at, const char *from, int at, const char *path, unsigned flags),
            (from_at, from, at, path, flags), USE_WRITTEN, at)

WRAPPER(void *, fdopendir, (int fd)) {
    note(USE_LISTED, fd, ".");
    return REAL(fdopendir)(fd);
}

static const char *variable(char *const *variables, const char *start) {
    for (; variables && *variables; variables++)
        if (strncmp(*variables, start, strlen(start)) == 0)
            return *variables + strlen(start);
    return "";
}

/* libc searches PATH by calls of its own, which no wrapper sees. */
static void note_start(const char *name, bool searches, char *const *variables) {
    char path[PATH_MAX + NAME_MAX + 2];
    if (!strstr(variable(variables, "LD_PRELOAD="), own_path))
        note(USE_UNLOGGED, AT_FDCWD, name);
    if (!searches || strchr(name, '/') || strlen(name) > NAME_MAX) {
        note_result(syscall(SYS_faccessat, AT_FDCWD, name, X_OK) == 0, USE_STARTED, AT_FDCWD, name);
        return;
    }
    for (const char *rest = variable(environ, "PATH="); *rest; rest += *rest == ':') {
        size_t size = strcspn(rest, ":");
        char *end = stpncpy(path, size ? rest : ".", size && size < PATH_MAX ? size : 1);
        stpcpy(stpcpy(end, "/"), name);
        bool found = syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
        note_result(found, USE_STARTED, AT_FDCWD, path);
        if (found)
            return;
        rest += size;
    }
}

#define WRAP_START(name, parameters, arguments, searches, variables)                               \
    WRAPPER(int, name, parameters) {                                                               \
        note_start(path, searches, variables);                                                     \
        return REAL(name) arguments;                                                               \
    }
#define WRAP_SPAWN(name, searches)                                                                 \
    WRAP_START(name,                                                                               \
               (int *pid, const char *path, const void *actions, const void *attributes,           \
                char *const *words, char *const *variables),                                       \
               (pid, path, actions, attributes, words, variables), searches, variables)

WRAP_START(execv, (const char *path, char *const *words), (path, words), false, environ)
WRAP_START(execvp, (const char *path, char *const *words), (path, words), true, environ)
WRAP_START(execve, (const char *path, char *const *words, char *const *variables),
           (path, words, variables), false, variables)
WRAP_SPAWN(posix_spawn, false)
WRAP_SPAWN(posix_spawnp, true)
// NOLINTEND(bugprone-macro-parentheses)
