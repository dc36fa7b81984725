#include "core/target_receipt.h"

#include <math.h>

static struct acceptance acceptance_sum(struct acceptance a, struct acceptance b) {
    return (struct acceptance){a.sent + b.sent, a.accepted + b.accepted};
}

void stat_add(struct arena *arena, struct target_metrics *into, struct stat_row row) {
    FOR_EACH(ours, into->stats)
        if (strcmp(ours->name, row.name) == 0) {
            ours->counts = acceptance_sum(ours->counts, row.counts);
            ours->misses = acceptance_sum(ours->misses, row.misses);
            ours->is_action |= row.is_action;
            ours->min_accepted = row.min_accepted ? row.min_accepted : ours->min_accepted;
            ours->held = row.held ? row.held : ours->held;
            return;
        }
    *LIST_PUSH(arena, &into->stats) = row;
}

void metric_add(struct arena *arena, struct target_metrics *into, struct metric_row row) {
    FOR_EACH(ours, into->metrics)
        if (strcmp(ours->name, row.name) == 0) {
            ours->reported += row.reported;
            ours->min = isfinite(row.min) ? row.min : ours->min;
            ours->max = isfinite(row.max) ? row.max : ours->max;
            if (isfinite(row.lowest) && (!isfinite(ours->lowest) || row.lowest < ours->lowest))
                ours->lowest = row.lowest;
            if (isfinite(row.highest) && (!isfinite(ours->highest) || row.highest > ours->highest))
                ours->highest = row.highest;
            return;
        }
    *LIST_PUSH(arena, &into->metrics) = row;
}

void mark_add(struct arena *arena, struct target_metrics *into, struct mark_row row) {
    FOR_EACH(ours, into->marks)
        if (strcmp(ours->name, row.name) == 0) {
            ours->reached += row.reached;
            return;
        }
    *LIST_PUSH(arena, &into->marks) = row;
}

void yield_add(struct arena *arena, struct yields *into, struct yield row) {
    FOR_EACH(ours, *into)
        if (strcmp(ours->name, row.name) == 0) {
            ours->executions += row.executions;
            ours->kept += row.kept;
            return;
        }
    *LIST_PUSH(arena, into) = row;
}
