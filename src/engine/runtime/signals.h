/* The child's handlers for fatal signals, stack samples and calls of exit. */
#pragma once

#include <stdbool.h>

/* Set for a program with its own main, whose call of exit is no fault. */
extern bool signals_allow_exit;
/* Defined for such a program, and called in place of _exit. It returns if the process may exit. */
__attribute__((weak)) void signals_on_program_exit(int status);

/* Set for a program whose runtime handles faults and SAMPLE_SIGNAL itself. */
extern bool signals_left_to_program;

/* Call in the child. A signal that a sanitizer handles is left to it. */
void signals_install(void);

/* Lets `faults_recovery` apply to the signals that a sanitizer handles. */
void signals_precede_sanitizer(void);

/* Call before any code of the target runs. It notes which handlers are a sanitizer's. */
void signals_save_sanitizer_handlers(void);
