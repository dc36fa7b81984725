#include "engine/standalone/replay.h"

#include "engine/hooks.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/stack.h"
#include "engine/standalone/files.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>

static const struct flags *limits;
static int timer;             /* of its own, because the harness may call alarm */
static volatile bool running; /* whether the harness is running an input */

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

static void check_memory(int number, siginfo_t *info, void *context) {
    struct rusage usage;
    (void)number, (void)info;
    if (limits->rss_limit_mb && getrusage(RUSAGE_SELF, &usage) == 0 &&
        usage.ru_maxrss >> 10 > limits->rss_limit_mb)
        end("out-of-memory", context, EXIT_MEMORY);
}

static void on_timeout(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    end("timeout", context, EXIT_TIMEOUT);
}

static void on_malloc(const volatile void *block, size_t size) {
    (void)block;
    if (running && limits->rss_limit_mb && (long long)(size >> 20) >= limits->rss_limit_mb)
        end("out-of-memory", NULL, EXIT_MEMORY);
}

static void on_free(const volatile void *block) {
    (void)block;
}

/* A signal would interrupt an input that waits. So the timer fires only at the timeout, and memory
 * is polled on a timer that counts CPU time. */
static void watch_limits(void) {
    static const struct timeval tick = {0, 50000};
    struct sigaction action = {.sa_sigaction = check_memory, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){tick, tick}, NULL);
    action.sa_sigaction = on_timeout;
    sigaction(SIGRTMAX, &action, NULL);
    syscall(SYS_timer_create, CLOCK_MONOTONIC,
            &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX}, &timer);
    if (__sanitizer_install_malloc_and_free_hooks && !__tsan_init)
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

static void set_timer(long long seconds) {
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
}

static void on_exit_call(void) {
    if (running)
        end("exit", NULL, EXIT_CRASH);
}

int replay_files(struct flags *flags) {
    struct spans inputs = {0};
    limits = flags;
    silence_output(flags->close_fd_mask);
    pthread_atfork(NULL, NULL, reports_redirect);
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&flags->argc, &flags->argv);
    reports_redirect();
    stack_prepare();
    stack_catch_signals(on_signal);
    atexit(on_exit_call);
    watch_limits();
    if (!flags->detect_leaks && __lsan_disable)
        __lsan_disable();
    for (size_t i = 0; i < flags->path_count; i++) {
        struct span file = file_load(flags->paths[i]);
        inputs.count = 0;
        uint64_t rounds =
                     sequence_split(file, &inputs) * (flags->runs > 1 ? (uint64_t)flags->runs : 1),
                 began = clock_ns();
        dprintf(engine_log_fd(), "Running: %s\n", flags->paths[i]);
        for (uint64_t run = 0; run < rounds * inputs.count; run++) {
            running = true;
            set_timer(flags->timeout);
            struct span input = inputs.items[run % inputs.count];
            harness_call((struct span){input.data, flags_cut(flags, input.size)}, true);
            set_timer(0);
            running = false;
        }
        check_memory(0, NULL, NULL);
        dprintf(engine_log_fd(), "Executed %s in %llu ms\n", flags->paths[i],
                (unsigned long long)(clock_ns() - began) / 1000000);
        free((void *)file.data);
    }
    free(inputs.items);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    return 0;
}
