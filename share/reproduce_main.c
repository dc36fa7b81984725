/* Runs inputs through a harness: reproduce SECONDS MEMORY_BYTES ROUNDS FILE...
 * It exits with 0 only if all of them return within those limits. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

enum { TICK_MICROSECONDS = 10000 };

static volatile sig_atomic_t in_harness, ticks;
static double tick_limit, memory_limit;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    (void)data;
    return size < max_size ? size : max_size;
}

static void fail(const char *message) {
    _exit(write(STDERR_FILENO, message, strlen(message)) < 0 ? 2 : 1);
}

// NOLINTBEGIN(bugprone-signal-handler): getrusage is a plain system call
static void check_limits(int signal_number) {
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) == 0 && (double)usage.ru_maxrss * 1024 > memory_limit)
        fail("reproduce: out-of-memory: the target used more than its limit\n");
    if (signal_number && in_harness && ++ticks > tick_limit)
        fail("reproduce: timeout: the input ran for longer than its limit\n");
}

// NOLINTEND(bugprone-signal-handler)

static void check_exit(void) {
    if (in_harness)
        fail("reproduce: the target called exit\n");
}

static void run_file(const char *path) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    uint8_t *data = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size) : NULL;
    if (!data || fread(data, 1, (size_t)size, file) != (size_t)size) {
        perror(path);
        _exit(2);
    }
    fclose(file);
    ticks = 0;
    in_harness = 1;
    LLVMFuzzerTestOneInput(data, (size_t)size);
    in_harness = 0;
    free(data);
    check_limits(0);
}

int main(int argc, char **argv) {
    int own_count = 1;
    char **own_words = (char *[]){argv[0], NULL};
    if (argc < 5)
        fail("usage: reproduce SECONDS MEMORY_BYTES ROUNDS FILE...\n");
    tick_limit = strtod(argv[1], NULL) * 1e6 / TICK_MICROSECONDS;
    memory_limit = strtod(argv[2], NULL);
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&own_count, &own_words);
    atexit(check_exit);
    signal(SIGALRM, check_limits);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}},
              NULL);
    for (long rounds = strtol(argv[3], NULL, 10); rounds > 0; rounds--)
        for (int i = 4; i < argc; i++)
            run_file(argv[i]);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    return 0;
}
