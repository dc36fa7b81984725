/* Pins processes to one core. */
#pragma once

#include <sys/types.h>

enum { ANY_CORE = -1 };

/* The core that the calling thread is running on; ANY_CORE if that is not known. */
int core_current(void);

/* Lets the main thread of `pid` (0 for the caller) run only on `core`. With ANY_CORE it may run on
 * all the cores that this process had before its first call. */
void core_pin(pid_t pid, int core);
