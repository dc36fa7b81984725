/* The linker takes this file only when it is given --wrap for WRAPPED_SIGNAL_FUNCTIONS. */
#include "engine/runtime/harness_signals.h"

#include "engine/hooks.h"
#include "engine/runtime/faults.h"
#include "engine/stack.h"

typedef void signal_handler(int);

int __real_sigaction(int number, const struct sigaction *action, struct sigaction *old);
signal_handler *__real_signal(int number, signal_handler *handler);
signal_handler *__real___sysv_signal(int number, signal_handler *handler);

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSYS};

static const struct fault_reporter *reporter;
static struct sigaction own_actions[NSIG]; /* as the target set them */
static struct sigaction sample_action;

/* The signal whose handler was entered last. It is stale once that handler has jumped away. */
static _Thread_local struct delivery {
    int number;
    siginfo_t *info;
    void *context;
} delivery;
static const void *volatile handler_caller; /* the return address in `on_signal` */

static bool is_in_handler(void) {
    struct stack stack;
    if (!delivery.number)
        return false;
    stack_capture(&stack, NULL, STACK_KEY_MAX_FRAMES);
    for (size_t i = 0; i < stack.count; i++)
        if (stack.frames[i] == handler_caller)
            return true;
    return false;
}

/* The target's handler has run, or was meant to, so its state is unfit for a recovery. */
static void report(struct delivery fault) {
    const struct fault_reporter *once = reporter;
    reporter = NULL;
    delivery.number = faults_may_recover = 0;
    once->report(fault.number, fault.info, fault.context);
    /* The report has raised the signal again, which is blocked while its handler runs. */
    sigprocmask(SIG_SETMASK, &((ucontext_t *)fault.context)->uc_sigmask, NULL);
}

void harness_signals_check_exit(void) {
    if (reporter && is_in_handler())
        report(delivery);
}

__attribute__((noinline)) static void call_handler(const struct sigaction *action) {
    handler_caller = __builtin_return_address(0);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(delivery.number, delivery.info, delivery.context);
    else
        action->sa_handler(delivery.number);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    struct sigaction action = own_actions[number];
    struct delivery arrived = {number, info, context}, outer = delivery;
    bool is_ignored = action.sa_handler == SIG_IGN;
    if (is_ignored && number != SIGABRT && info->si_code <= 0)
        return; /* it was sent, and is no fault */
    if (action.sa_handler == SIG_DFL || is_ignored || number == SIGABRT)
        harness_signals_check_exit();
    if (action.sa_handler != SIG_DFL && !is_ignored) {
        if (action.sa_flags & SA_RESETHAND)
            own_actions[number].sa_handler = SIG_DFL;
        delivery = arrived;
        call_handler(&action);
        delivery = outer;
        if (number != SIGABRT) /* abort ends the process once its handler returns */
            return;
    }
    if (reporter)
        report(arrived);
    __real_signal(number, SIG_DFL);
    raise(number);
}

/* Puts `on_signal` in front of what is set now. */
static void adopt(int number) {
    struct sigaction action;
    if (__real_sigaction(number, NULL, &action) != 0 || action.sa_sigaction == on_signal)
        return;
    own_actions[number] = action;
    action.sa_sigaction = on_signal;
    action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | SA_ONSTACK;
    __real_sigaction(number, &action, NULL);
}

/* A process that the harness has forked may be meant to crash, and so gets what it asks for. */
static void after_change(int number) {
    struct sigaction action;
    if (!reporter || is_forked())
        return;
    if (number == SAMPLE_SIGNAL)
        __real_sigaction(number, &sample_action, NULL);
    for (size_t i = 0; i < LENGTH(fatal_signals); i++) {
        if (fatal_signals[i] != number || __real_sigaction(number, NULL, &action) != 0 ||
            reporter->owns(number, &action))
            continue;
        adopt(number);
        /* A handler may end in abort, which must not take the place of the first fault. */
        if (__real_sigaction(SIGABRT, NULL, &action) == 0 && reporter->owns(SIGABRT, &action)) {
            adopt(SIGABRT);
            own_actions[SIGABRT] = (struct sigaction){.sa_handler = SIG_DFL};
        }
    }
}

void harness_signals_watch(const struct fault_reporter *given) {
    reporter = given;
    __real_sigaction(SAMPLE_SIGNAL, NULL, &sample_action);
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        after_change(fatal_signals[i]);
}

WEAK int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (__real_sigaction(number, action, old) != 0)
        return -1;
    if (old && old->sa_sigaction == on_signal)
        *old = own_actions[number];
    if (action)
        after_change(number);
    return 0;
}

#define WRAP_SIGNAL(name)                                                                          \
    WEAK signal_handler *__wrap_##name(int number, signal_handler *handler) {                      \
        struct sigaction old = {.sa_handler = __real_##name(number, handler)};                     \
        if (old.sa_sigaction == on_signal)                                                         \
            old = own_actions[number];                                                             \
        after_change(number);                                                                      \
        return old.sa_handler;                                                                     \
    }
WRAP_SIGNAL(signal)
WRAP_SIGNAL(__sysv_signal) /* which is what `signal` means under a strict -std */
