/* What the supervisor has to know of loop.c. A bundle has that file alone, so it repeats the name
 * of the variable. */
#pragma once

#define LOOP_TEST_VARIABLE "FUZZGATE_RUST_TEST"

#define LOOP_LINK_FLAG                                                                             \
    "-Wl,--wrap=main,--wrap=read,--wrap=pthread_create,--wrap=__afl_manual_init,"                  \
    "--wrap=__afl_persistent_loop,--unresolved-symbols=report-all"
/* For panics.c. */
#define PANICS_LINK_FLAG "-Wl,--wrap=abort,--wrap=_Unwind_RaiseException"
