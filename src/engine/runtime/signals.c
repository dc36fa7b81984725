#include "engine/runtime/signals.h"

#include "engine/hooks.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/harness_signals.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/runtime/slow_inputs.h"
#include "engine/stack.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { NULL_PAGE_BYTES = 4096 };

static const int sanitizer_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
static struct sigaction sanitizer_actions[NSIG];

bool signals_allow_exit, signals_left_to_program;

/* Under this name, a sanitizer that guards its handlers does not intercept it. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* Whether to recover from this crash, because it has been reported before. */
static bool is_duplicate(const siginfo_t *info, void *context) {
    static struct stack stack;
    bool may_recover = faults_may_recover;
    faults_may_recover = 0;
    if (getpid() != faults_child || !this_fuzzer->build->in_target)
        return false;
    if (info->si_signo == SIGSEGV && bad_access_covers(info->si_addr))
        return reports_is_duplicate_access() && may_recover && gettid() == faults_child;
    if (this_fuzzer->roles == ROLE_PROBE)
        return false;
    faults_mark_crashing(this_fuzzer);
    stack_capture(&stack, context, STACK_KEY_MAX_FRAMES);
    bool is_null = info->si_signo == SIGSEGV && (uintptr_t)info->si_addr < NULL_PAGE_BYTES;
    uint64_t key = stack_place_key(&stack, this_fuzzer->settings.runtime_frames, faults_caller);
    return reports_is_duplicate_crash(mix(key, 2 * (uint64_t)info->si_signo + is_null)) &&
           may_recover && gettid() == faults_child;
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    faults_disable_msan();
    if (is_duplicate(info, context))
        faults_recover();
    fuzzer_mark_last_input(this_fuzzer);
    faults_blame_parent();
    stack_print_and_die(number, info, context);
}

/* Resumes on the normal stack: ASan reads the memory map on each longjmp from a signal stack. */
static void on_sanitizer_signal(int number, siginfo_t *info, void *context) {
    if (!is_duplicate(info, context))
        sanitizer_actions[number].sa_sigaction(number, info, context);
    else if (stack_has_overflowed(info, context) || !stack_resume_in(context, faults_recover))
        faults_recover();
}

static void report_fault(int number, siginfo_t *info, void *context) {
    if (sanitizer_actions[number].sa_flags & SA_SIGINFO)
        sanitizer_actions[number].sa_sigaction(number, info, context);
    on_fatal_signal(number, info, context);
}

static bool is_reporting(int number, const struct sigaction *action) {
    return action->sa_sigaction == on_fatal_signal || action->sa_sigaction == on_sanitizer_signal ||
           (sanitizer_actions[number].sa_flags & SA_SIGINFO &&
            action->sa_sigaction == sanitizer_actions[number].sa_sigaction);
}

/* Exits if the signal interrupted a wait, or the hanging input would seem to finish normally. */
static void print_sample(void *context) {
    static struct stack stack;
    stack_capture(&stack, context, STACK_MAX_FRAMES);
    stack_print(&stack, "sample");
    this_fuzzer->build->samples++;
    if (stack_was_waiting(context) && this_fuzzer->build->in_target &&
        this_fuzzer->build->executions == this_fuzzer->state->sampled_execution)
        faults_exit_child(this_fuzzer, (enum cause)this_fuzzer->state->sampled_cause, NULL, false);
}

static void on_sample(int number, siginfo_t *info, void *context) {
    (void)number;
    int saved = errno;
    faults_disable_msan();
    if (info->si_code == SI_TIMER)
        slow_inputs_on_timer(this_fuzzer);
    else
        print_sample(context);
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
    errno = saved;
}

static void on_exit_call(int status, void *unused) {
    (void)unused;
    char heading[32];
    if (harness_signals_check_exit)
        harness_signals_check_exit();
    if (getpid() != faults_child)
        _exit(status); /* a process that the target forked; a leak check here would be noise */
    snprintf(heading, sizeof heading, "exit %d", status);
    faults_exit_child(this_fuzzer, CAUSE_EXIT, heading, true);
}

void signals_install(void) {
    faults_child = getpid();
    if (signals_left_to_program)
        return;
    stack_catch_signals(on_fatal_signal);
    struct sigaction action = {.sa_sigaction = on_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SAMPLE_SIGNAL, &action, NULL);
    slow_inputs_have_handler = !signals_allow_exit;
    static const struct fault_reporter reporter = {report_fault, is_reporting};
    if (harness_signals_watch)
        harness_signals_watch(&reporter);
    if (!signals_allow_exit)
        on_exit(on_exit_call, NULL);
}

void signals_save_sanitizer_handlers(void) {
    for (size_t i = 0; i < LENGTH(sanitizer_signals); i++)
        sigaction(sanitizer_signals[i], NULL, &sanitizer_actions[sanitizer_signals[i]]);
}

/* TSan and MSan are left out: they keep per-call state, which longjmp would corrupt. */
void signals_precede_sanitizer(void) {
    if (signals_left_to_program)
        return;
    for (size_t i = 0; i < LENGTH(sanitizer_signals) && !__tsan_init && !__msan_unpoison; i++) {
        int number = sanitizer_signals[i];
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0 || !(action.sa_flags & SA_SIGINFO) ||
            action.sa_sigaction != sanitizer_actions[number].sa_sigaction)
            continue;
        action.sa_sigaction = on_sanitizer_signal;
        action.sa_flags |= SA_NODEFER;
        __sigaction(number, &action, NULL);
    }
}
