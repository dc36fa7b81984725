/* Keeps run-model and the main threads of quick implementations on one core. Left alone, each wakes
 * the next on an idle core, which on a virtual machine takes several times as long as a reply. */
#ifndef FUZZGATE_MODEL_HUDDLE_H
#define FUZZGATE_MODEL_HUDDLE_H

#include "model/side.h"

#include <sched.h>

struct huddle {
    cpu_set_t usable;
    double next; /* when the core is chosen again; 0 at first */
    size_t exchanges;
};

/* Call after each exchange. */
void huddle_tend(struct huddle *huddle, const struct side *sides, size_t count);
/* Call before a process is started, which would inherit the one core. */
void huddle_leave(struct huddle *huddle);

#endif
