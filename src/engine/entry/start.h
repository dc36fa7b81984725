/* Starts the engine, for its own main and for a program that calls LLVMFuzzerRunDriver. */
#pragma once

#include "engine/runtime/executor.h"

/* Defined by main.c and by run_driver.c, and needed by start.c. The linker takes the first of the
 * two unless the program calls the driver. So a program whose own main never starts the engine
 * fails to link, with two definitions of main. The three files must keep this order. */
extern const char fuzzgate_entry;

/* Returns only after it has printed a usage message. */
int engine_start(int argc, char **argv, harness_function *harness);
