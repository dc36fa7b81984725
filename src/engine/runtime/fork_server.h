/* The fork server holds the initialised harness. It forks a child to run inputs, enforces the
 * limits on time and memory, reports a crash to the supervisor, and forks the next child. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* What the program was started with, before its own main could change it. */
extern char **fork_server_arguments;

/* Whether a fork would drop threads of the harness. */
bool fork_drops_threads(void);

/* Replaces this process by a new start of the program. */
_Noreturn void fork_server_execute_again(void);

/* Each child calls `child_main`, which must not return. */
_Noreturn void fork_server_run(struct fuzzer *fuzzer, void (*child_main)(struct fuzzer *));

/* For a harness whose setup must not run in the fork server. Each child is a new start of the
 * program, in which this returns. The child runs the setup, and then `fork_server_end_setup`. */
void fork_server_run_before_setup(struct fuzzer *fuzzer);
void fork_server_end_setup(struct fuzzer *fuzzer);
