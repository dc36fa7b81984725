/* Preloaded into a command, so that a crash without a sanitizer prints its stack too. */
#include "engine/stack.h"

__attribute__((constructor)) static void catch_faults(void) {
    stack_prepare();
    stack_catch_signals(stack_print_and_die);
}
