#include "engine/faults.h"

#include "engine/hooks.h"
#include "engine/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_FAULT = 70 };

sigjmp_buf faults_recovery;
const void *volatile faults_caller;
volatile sig_atomic_t faults_may_recover;

static struct worker *watched;
static pid_t child;

static void quieten_msan(void) {
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    static struct stack stack;
    bool may_recover = faults_may_recover;
    faults_may_recover = 0;
    quieten_msan();
    worker_mark_counters(watched);
    if (getpid() == child && watched->self->in_target) {
        size_t depth = STACK_KEY_FRAMES + watched->settings.runtime_frames;
        stack_capture(&stack, context, depth + 4);
        struct deaths *caught = &watched->state->caught;
        uint64_t key = stack_key(&stack, depth, faults_caller);
        /* A crash becomes known only in a clean child, whose death the keeper reports. */
        bool known =
            watched->state->recovered ? deaths_contain(caught, key) : deaths_count(caught, key) > 1;
        if (known && may_recover && gettid() == child) {
            watched->state->recovered = 1;
            siglongjmp(faults_recovery, 1);
        }
    }
    stack_print_and_die(number, info, context);
}

static void on_sample(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    static struct stack stack;
    int saved = errno;
    quieten_msan();
    stack_capture(&stack, context, STACK_MAX_FRAMES);
    stack_print(&stack, "sample");
    watched->self->samples++;
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
    errno = saved;
}

static void on_exit_call(int status, void *unused) {
    (void)unused;
    char heading[32];
    if (getpid() != child)
        _exit(status); /* a process that the target forked; a leak check here would be noise */
    snprintf(heading, sizeof heading, "exit %d", status);
    faults_end(watched, CAUSE_EXIT, heading, true);
}

void faults_install(struct worker *worker) {
    watched = worker;
    child = getpid();
    stack_catch_signals(on_fatal_signal);
    struct sigaction action = {.sa_sigaction = on_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SAMPLE_SIGNAL, &action, NULL);
    on_exit(on_exit_call, NULL);
}

void faults_end(struct worker *worker, enum cause cause, const char *heading, bool trace) {
    static struct stack stack;
    quieten_msan();
    worker_mark_counters(worker);
    worker->self->cause = cause;
    if (trace)
        stack_capture(&stack, NULL, STACK_MAX_FRAMES);
    stack_print(&stack, heading);
    _exit(EXIT_FAULT);
}

uint64_t private_rss_bytes(pid_t pid, uint64_t *shared_bytes) {
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    char *field = strchr(text, ' ');
    if (!field)
        return 0;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), resident = strtoull(field, &field, 10) * page;
    *shared_bytes = strtoull(field, NULL, 10) * page;
    return resident > *shared_bytes ? resident - *shared_bytes : 0;
}
