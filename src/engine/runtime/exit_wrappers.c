/* The linker takes this file only when it is given --wrap for these two functions. */
#include "engine/hooks.h"
#include "engine/runtime/harness_signals.h"
#include "engine/runtime/signals.h"

#define WRAP_EXIT(name)                                                                            \
    _Noreturn void __real_##name(int status);                                                      \
    WEAK _Noreturn void __wrap_##name(int status) {                                                \
        if (harness_signals_check_exit)                                                            \
            harness_signals_check_exit();                                                          \
        if (signals_on_program_exit)                                                               \
            signals_on_program_exit(status);                                                       \
        __real_##name(status);                                                                     \
    }
WRAP_EXIT(_exit)
WRAP_EXIT(_Exit)
