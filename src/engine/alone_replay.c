#include "engine/alone.h"
#include "engine/execute.h"
#include "engine/hooks.h"
#include "engine/stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>

static const struct flags *limits;
static volatile uint64_t started_ns; /* of the present input; 0 between two */

_Noreturn static void end(const char *heading, const void *context, int status) {
    static struct stack stack;
    stack_capture(&stack, context, STACK_MAX_FRAMES);
    stack_print(&stack, heading);
    _exit(status);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    char heading[32];
    (void)info;
    snprintf(heading, sizeof heading, "signal %d", number);
    end(heading, context, EXIT_CRASH);
}

static void check_limits(int number, siginfo_t *info, void *context) {
    struct rusage usage;
    (void)number, (void)info;
    if (limits->rss_limit_mb && getrusage(RUSAGE_SELF, &usage) == 0 &&
        usage.ru_maxrss >> 10 > limits->rss_limit_mb)
        end("out-of-memory", context, EXIT_MEMORY);
    if (limits->timeout && started_ns &&
        (long long)((clock_ns() - started_ns) / 1000000000) >= limits->timeout)
        end("timeout", context, EXIT_TIMEOUT);
}

static void on_exit_call(void) {
    if (started_ns)
        end("exit", NULL, EXIT_CRASH);
}

int replay_files(struct flags *flags) {
    static const struct timeval tick = {0, 200000};
    struct spans inputs = {0};
    limits = flags;
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&flags->argc, &flags->argv);
    stack_prepare();
    stack_catch_signals(on_signal);
    atexit(on_exit_call);
    sigaction(
        SIGALRM,
        &(struct sigaction){.sa_sigaction = check_limits, .sa_flags = SA_SIGINFO | SA_RESTART},
        NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
    if (!flags->detect_leaks && __lsan_disable)
        __lsan_disable();
    for (size_t i = 0; i < flags->path_count; i++) {
        struct span file = file_load(flags->paths[i]);
        inputs.count = 0;
        uint64_t rounds =
                     sequence_split(file, &inputs) * (flags->runs > 1 ? (uint64_t)flags->runs : 1),
                 began = clock_ns();
        fprintf(stderr, "Running: %s\n", flags->paths[i]);
        for (uint64_t run = 0; run < rounds * inputs.count; run++) {
            started_ns = clock_ns();
            harness_call(inputs.items[run % inputs.count]);
            started_ns = 0;
        }
        check_limits(0, NULL, NULL);
        fprintf(stderr, "Executed %s in %llu ms\n", flags->paths[i],
                (unsigned long long)(clock_ns() - began) / 1000000);
        free((void *)file.data);
    }
    free(inputs.items);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    return 0;
}
