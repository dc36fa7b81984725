#include "engine/faults.h"

#include "engine/hooks.h"
#include "engine/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SIGNAL_STACK_BYTES = 1 << 18, STACK_OVERFLOW_REACH_BYTES = 1 << 16, EXIT_FAULT = 70 };

sigjmp_buf faults_recovery;
const void *volatile faults_caller;
volatile sig_atomic_t faults_may_recover;

static struct worker *watched;
static pid_t child;

static bool is_stack_overflow(const siginfo_t *info, const void *context) {
    const ucontext_t *machine = context;
#if defined(__x86_64__)
    uintptr_t top = (uintptr_t)machine->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    uintptr_t top = (uintptr_t)machine->uc_mcontext.sp;
#else
    uintptr_t top = (uintptr_t)machine;
#endif
    return info->si_signo == SIGSEGV && info->si_code > 0 &&
           (uintptr_t)info->si_addr - top + 4096 < STACK_OVERFLOW_REACH_BYTES;
}

static void quieten_msan(void) {
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    static struct stack stack;
    bool may_recover = faults_may_recover;
    faults_may_recover = 0;
    quieten_msan();
    if (getpid() == child && watched->self->in_target) {
        stack_capture(&stack, context, STACK_KEY_FRAMES + 4);
        struct deaths *caught = &watched->state->caught;
        uint64_t key = stack_key(&stack, faults_caller);
        /* A crash becomes known only in a clean child, whose death the keeper reports. */
        bool known =
            watched->state->recovered ? deaths_contain(caught, key) : deaths_count(caught, key) > 1;
        if (known && may_recover && gettid() == child) {
            watched->state->recovered = 1;
            siglongjmp(faults_recovery, 1);
        }
    }
    char heading[64];
    snprintf(heading, sizeof heading, "%s %d",
             is_stack_overflow(info, context) ? "stack-overflow" : "signal", number);
    stack_capture(&stack, context, STACK_MAX_FRAMES);
    stack_print(&stack, heading);
    signal(number, SIG_DFL);
    raise(number);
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

static void provide_signal_stack(void) {
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && !(present.ss_flags & SS_DISABLE))
        return;
    void *memory =
        mmap(NULL, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK_BYTES}, NULL);
}

void faults_install(struct worker *worker) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    watched = worker;
    child = getpid();
    provide_signal_stack();
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
    action = (struct sigaction){.sa_sigaction = on_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SAMPLE_SIGNAL, &action, NULL);
    on_exit(on_exit_call, NULL);
}

void faults_end(struct worker *worker, enum cause cause, const char *heading, bool trace) {
    static struct stack stack;
    quieten_msan();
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
