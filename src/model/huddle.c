#include "model/huddle.h"

#include "base/units.h"

#include <unistd.h>

enum { QUICK_EXCHANGES = 20 }; /* in a period; slower ones gain more by working side by side */
static const double period_seconds = 0.1;

void huddle_leave(struct huddle *huddle) {
    if (huddle->next)
        sched_setaffinity(0, sizeof huddle->usable, &huddle->usable);
}

void huddle_tend(struct huddle *huddle, const struct side *sides, size_t count) {
    huddle->exchanges++;
    if (now() < huddle->next ||
        (!huddle->next && sched_getaffinity(0, sizeof huddle->usable, &huddle->usable) != 0))
        return;
    cpu_set_t chosen = huddle->usable;
    huddle_leave(huddle);
    if (!huddle->next || huddle->exchanges >= QUICK_EXCHANGES) {
        usleep(1); /* the system wakes it on the core that has the least to do */
        int core = sched_getcpu();
        CPU_ZERO(&chosen);
        CPU_SET(core, &chosen);
    }
    sched_setaffinity(0, sizeof chosen, &chosen);
    for (size_t i = 0; i < count; i++)
        if (sides[i].pid)
            sched_setaffinity(sides[i].pid, sizeof chosen, &chosen);
    huddle->exchanges = 0;
    huddle->next = now() + period_seconds;
}
