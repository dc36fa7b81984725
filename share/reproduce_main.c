/* Runs inputs through a harness: reproduce SECONDS MEMORY_BYTES ROUNDS FILE...
 * It exits with 0 only if all of them return within those limits. For a library, it is compiled
 * with -DONLY_DRIVER and with -DONLY_MAIN, so that a harness may have its own main. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

typedef int harness_function(const uint8_t *data, size_t size);
int LLVMFuzzerRunDriver(int *argc, char ***argv, harness_function *harness);

#ifndef ONLY_DRIVER
harness_function LLVMFuzzerTestOneInput;

int main(int argc, char **argv) {
    return LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput);
}
#endif

#ifndef ONLY_MAIN
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

__attribute__((weak)) int
__sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                          void (*on_free)(const volatile void *));
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));
__attribute__((weak)) void __sanitizer_set_report_path(const char *path);

enum { TICK_MICROSECONDS = 10000 };

static volatile sig_atomic_t in_harness;
static double memory_limit;
static pid_t own_pid;
static volatile sig_atomic_t *sanitizer_died; /* shared with what the harness forks */
static struct itimerspec time_limit;
static int timer; /* of its own, because the harness may call alarm */
static int word_count;
static char **words;

/* With $REPRODUCE_FOLDER, reports go to files there, because the harness may close or redirect any
 * descriptor. The other file exists until the last input returns, which shows an _exit(0). */
static char report_path[PATH_MAX], running_path[PATH_MAX];

/* A harness's own main may pass other arguments on. */
__attribute__((constructor)) static void save_arguments(int argc, char **argv) {
    word_count = argc;
    words = argv;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    (void)data;
    return size < max_size ? size : max_size;
}

/* fuzzgate.rs asks the engine where to write a failed check. */
int fuzzgate_check_log(const char *name) {
    (void)name;
    return STDERR_FILENO;
}

static void fail(const char *message) {
    int fd = *report_path ? open(report_path, O_WRONLY | O_CREAT | O_APPEND, 0600) : STDERR_FILENO;
    _exit(write(fd, message, strlen(message)) < 0 ? 2 : 1);
}

// NOLINTBEGIN(bugprone-signal-handler): getrusage is a plain system call
static void check_memory(int signal_number) {
    struct rusage usage;
    (void)signal_number;
    if (getrusage(RUSAGE_SELF, &usage) == 0 && (double)usage.ru_maxrss * 1024 > memory_limit)
        fail("reproduce: out-of-memory: the target used more than its limit\n");
}

static void on_timeout(int signal_number) {
    (void)signal_number;
    fail("reproduce: timeout: the input ran for longer than its limit\n");
}

// NOLINTEND(bugprone-signal-handler)

static void on_malloc(const volatile void *block, size_t size) {
    (void)block;
    if (in_harness && (double)size >= memory_limit)
        fail("reproduce: out-of-memory: one allocation reached the limit\n");
}

static void on_free(const volatile void *block) {
    (void)block;
}

static void on_sanitizer_death(void) {
    *sanitizer_died = 1;
}

static void watch_sanitizer(void) {
    if (__sanitizer_set_report_path && *report_path)
        __sanitizer_set_report_path(report_path);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(on_sanitizer_death);
    if (__sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

static void check_exit(void) {
    if (in_harness && getpid() == own_pid)
        fail("reproduce: the target called exit\n");
}

static void run_file(harness_function *harness, const char *path) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    uint8_t *data = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size) : NULL;
    if (!data || fread(data, 1, (size_t)size, file) != (size_t)size) {
        perror(path);
        _exit(2);
    }
    fclose(file);
    uint8_t *original = malloc((size_t)size + 1);
    if (original)
        memcpy(original, data, (size_t)size);
    syscall(SYS_timer_settime, timer, 0, &time_limit, NULL);
    in_harness = 1;
    harness(data, (size_t)size);
    in_harness = 0;
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){{0, 0}, {0, 0}}, NULL);
    if (original && memcmp(original, data, (size_t)size) != 0)
        fail("reproduce: the harness wrote to its const input\n");
    if (*sanitizer_died)
        fail("reproduce: a process that the harness forked has failed\n");
    free(original);
    free(data);
    check_memory(0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): this is libFuzzer's signature
int LLVMFuzzerRunDriver(int *argc, char ***argv, harness_function *harness) {
    int own_count = 1;
    char **own_words = (char *[]){**argv, NULL};
    const char *folder = getenv("REPRODUCE_FOLDER");
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX};
    (void)argc;
    if (word_count < 5)
        fail("usage: reproduce SECONDS MEMORY_BYTES ROUNDS FILE...\n");
    long long microseconds = (long long)(strtod(words[1], NULL) * 1e6);
    time_limit.it_value = (struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000};
    memory_limit = strtod(words[2], NULL);
    own_pid = getpid();
    if (folder) {
        snprintf(report_path, sizeof report_path, "%s/report", folder);
        snprintf(running_path, sizeof running_path, "%s/running", folder);
    }
    sanitizer_died = mmap(NULL, sizeof *sanitizer_died, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sanitizer_died == MAP_FAILED ||
        syscall(SYS_timer_create, CLOCK_MONOTONIC, &expiry, &timer) != 0 ||
        (folder && close(creat(running_path, 0600)) != 0)) {
        perror("reproduce");
        _exit(2);
    }
    watch_sanitizer();
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&own_count, &own_words);
    atexit(check_exit);
    /* A signal would wake an input that waits, so only the time that it computes makes ticks. */
    signal(SIGRTMAX, on_timeout);
    signal(SIGVTALRM, check_memory);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}},
              NULL);
    for (long rounds = strtol(words[3], NULL, 10); rounds > 0; rounds--)
        for (int i = 4; i < word_count; i++)
            run_file(harness, words[i]);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    unlink(running_path);
    exit(0); /* as libFuzzer does, whatever the harness's main would do next */
}
#endif
