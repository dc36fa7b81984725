/* The target's own handlers of fatal signals. One that returns, or jumps away, has dealt with its
 * signal. One that ends the process has not, and the fault is reported as if it had no handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct fault_reporter {
    void (*report)(int number, siginfo_t *info, void *context); /* and ends the process */
    /* Whether the action is that of the engine or a sanitizer, and so not the target's. */
    bool (*owns)(int number, const struct sigaction *action);
};

/* Defined only where the linker wraps the calls that set a handler. From now on, the engine sees
 * each fatal signal before the target's handler does. */
__attribute__((weak)) void harness_signals_watch(const struct fault_reporter *reporter);

/* Call as the process is about to exit. It does not return if a handler of the target is running.
 */
__attribute__((weak)) void harness_signals_check_exit(void);
