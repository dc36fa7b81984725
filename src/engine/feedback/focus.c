#include "engine/feedback/focus.h"

/* How much nearer a changed line counts than another line of a changed function. */
enum { LINE_TO_FUNCTION = 8 };

static bool is_seen(struct span seen, uint32_t edge) {
    return edge < seen.size && seen.data[edge];
}

static bool is_reached(const struct focus_node *node, struct span seen) {
    return is_seen(seen, node->witnesses[0]) || is_seen(seen, node->witnesses[1]) ||
           is_seen(seen, node->witnesses[2]);
}

static bool has_witness(const struct focus_node *node) {
    return (node->witnesses[0] & node->witnesses[1] & node->witnesses[2]) != FOCUS_NO_COUNTER;
}

/* The target can write to the map, so every index is checked. */
static size_t node_count(const struct focus_map *map) {
    return smaller(map->count, FOCUS_MAX_NODES);
}

static bool visit(struct focus *focus, const struct focus_map *map, uint32_t node) {
    if (node >= node_count(map) || focus->visited[node] == focus->surveys)
        return false;
    focus->visited[node] = focus->surveys;
    return true;
}

/* Walks back from the unreached nodes of one level, and stops at those that were reached. */
static void find_guards(struct focus *focus, const struct focus_map *map, struct span seen,
                        enum focus_level level) {
    size_t count = 0, distance = 1;
    for (uint32_t n = 0; n < node_count(map) && map->nodes[n].level >= level; n++)
        if (has_witness(&map->nodes[n]) && !is_reached(&map->nodes[n], seen) &&
            visit(focus, map, n))
            focus->waiting[count++] = n;
    for (size_t next = 0, ring_end = count; next < count; next++) {
        if (next == ring_end) {
            distance++;
            ring_end = count;
        }
        const struct focus_node *node = &map->nodes[focus->waiting[next]];
        size_t end = smaller(node[1].first_source, FOCUS_MAX_SOURCES);
        for (size_t i = node->first_source; i < end; i++) {
            uint32_t source = map->sources[i];
            if (!visit(focus, map, source))
                continue;
            if (!is_reached(&map->nodes[source], seen))
                focus->waiting[count++] = source;
            else if (focus->guard_count < FOCUS_MAX_GUARDS)
                focus->guards[focus->guard_count++] = (struct guard){
                    source, 1 / (float)(distance * (level == FOCUS_LINE ? 1 : LINE_TO_FUNCTION))};
        }
    }
}

static void watch(struct focus *focus, uint32_t edge) {
    for (size_t i = 0; i < focus->watched_count; i++)
        if (focus->watched[i] == edge)
            return;
    if (focus->watched_count < FOCUS_MAX_WATCHED)
        focus->watched[focus->watched_count++] = edge;
}

void focus_survey(struct focus *focus, const struct focus_map *map, struct span seen) {
    focus->surveys++;
    focus->guard_count = focus->watched_count = 0;
    focus->reached = FOCUS_NONE;
    find_guards(focus, map, seen, FOCUS_LINE);
    find_guards(focus, map, seen, FOCUS_FUNCTION);
    for (const struct focus_node *node = map->nodes;
         node < map->nodes + node_count(map) && node->level && node->level >= focus->reached;
         node++)
        for (size_t i = 0; i < FOCUS_WITNESSES; i++)
            if (is_seen(seen, node->witnesses[i])) {
                focus->reached = node->level;
                watch(focus, node->witnesses[i]);
                if (i == 0)
                    break;
            }
}

enum focus_level focus_level_taken(const struct focus_map *map, const struct counters *counters) {
    for (const struct focus_node *node = map->nodes;
         node < map->nodes + node_count(map) && node->level; node++)
        for (size_t i = 0; i < FOCUS_WITNESSES; i++)
            if (node->witnesses[i] < counters->edge_limit &&
                counters_at(counters, node->witnesses[i]))
                return node->level == FOCUS_LINE ? FOCUS_LINE : FOCUS_FUNCTION;
    return FOCUS_NONE;
}

bool focus_is_hit(const struct focus *focus, const struct counters *counters) {
    for (size_t i = 0; i < focus->watched_count; i++)
        if (counters_at(counters, focus->watched[i]))
            return true;
    return focus->watched_count == 0 || focus->watched_count == FOCUS_MAX_WATCHED;
}
