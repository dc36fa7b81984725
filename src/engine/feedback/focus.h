/* Steers toward changed code: finds the branches at which the reached code turns away from changed
 * lines that no input has reached. */
#pragma once

#include "engine/feedback/counters.h"
#include "engine/focus_map.h"

enum { FOCUS_MAX_GUARDS = 256, FOCUS_MAX_WATCHED = 64 };

/* It lives in the persistent region. */
struct focus {
    uint32_t surveys;
    uint32_t guard_count;
    struct guard {
        uint32_t node;
        float nearness; /* 1 for the last branch before a changed line */
    } guards[FOCUS_MAX_GUARDS];
    enum focus_level reached; /* the highest level of the nodes that were reached */
    uint32_t watched_count;
    uint32_t watched[FOCUS_MAX_WATCHED]; /* counters of such nodes */
    uint32_t visited[FOCUS_MAX_NODES], waiting[FOCUS_MAX_NODES];
};

/* Lists the guards, nearest first, and the counters to watch. `seen` has a byte for each edge. */
void focus_survey(struct focus *focus, const struct focus_map *map, struct span seen);

/* These read the counters of the execution that has just ended. The second is quick, and says
 * whether it got as near to the change as any did at the last survey. It is true of every execution
 * if the change is unreached, or too large to watch. */
enum focus_level focus_level_taken(const struct focus_map *map, const struct counters *counters);
bool focus_is_hit(const struct focus *focus, const struct counters *counters);
