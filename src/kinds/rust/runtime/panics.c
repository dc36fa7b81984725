/* bolero catches a panic and aborts later, as afl.rs does without its hook. Every such crash would
 * have the same stack, so the abort is reported with the stack of the panic. */
#include "engine/stack.h"

#include <stdio.h>
#include <unwind.h>

_Unwind_Reason_Code __real__Unwind_RaiseException(struct _Unwind_Exception *exception);
_Noreturn void __real_abort(void);

extern unsigned long fuzzgate_loop_inputs;

static _Thread_local struct stack last_panic;
static _Thread_local unsigned long input_of_panic;

_Unwind_Reason_Code __wrap__Unwind_RaiseException(struct _Unwind_Exception *exception) {
    stack_capture(&last_panic, NULL, STACK_MAX_FRAMES);
    input_of_panic = fuzzgate_loop_inputs;
    return __real__Unwind_RaiseException(exception);
}

_Noreturn void __wrap_abort(void) {
    char heading[32];
    if (last_panic.count && input_of_panic == fuzzgate_loop_inputs) {
        snprintf(heading, sizeof heading, "signal %d", SIGABRT);
        stack_print(&last_panic, heading);
        signal(SIGABRT, SIG_DFL);
    }
    __real_abort();
}
