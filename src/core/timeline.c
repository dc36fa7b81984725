#include "core/timeline.h"

enum { TIMELINE_POINTS = 128 };

void timeline_add(struct arena *arena, struct timeline *timeline, struct timeline_point point) {
    if (point.edges <= (timeline->count ? timeline->items[timeline->count - 1].edges : 0))
        return;
    if (timeline->count >= TIMELINE_POINTS) {
        timeline->count /= 2;
        for (size_t i = 1; i < timeline->count; i++)
            timeline->items[i] = timeline->items[2 * i];
    }
    *LIST_PUSH(arena, timeline) = point;
}
