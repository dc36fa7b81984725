#include "os/cores.h"

#include <sched.h>

int core_current(void) {
    return sched_getcpu();
}

void core_pin(pid_t pid, int core) {
    static cpu_set_t usable;
    cpu_set_t one;
    if (!CPU_COUNT(&usable) && sched_getaffinity(0, sizeof usable, &usable) != 0)
        return;
    CPU_ZERO(&one);
    if (core != ANY_CORE)
        CPU_SET(core, &one);
    sched_setaffinity(pid, sizeof one, core == ANY_CORE ? &usable : &one);
}
