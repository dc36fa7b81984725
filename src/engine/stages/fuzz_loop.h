/* The main loop of a worker build: it imports inputs from the pool and runs the stages, or runs
 * the inputs of a probe. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Initialises the harness, and becomes the fork server of the build with this index. */
_Noreturn void worker_main(uint32_t index, int argc, char **argv);

/* The same in two steps, around `fork_server_run_before_setup` and the child's own setup. */
void worker_attach(struct fuzzer *fuzzer, uint32_t index);
_Noreturn void worker_child_main(struct fuzzer *fuzzer);
