#include "unit.h"

#include "coverage/focus.h"
#include "engine/corpus/queue.h"

enum { CALLER, CALLEE, NODES = 9, COUNTERS = 6, NONE = NO_NODE };

/* Node n holds line n + 1. The caller tests twice, and calls in node 4. The callee dispatches
 * through a table to node 7 or 8. As under clang, nodes 2 and 5 have no counter. */
static const struct {
    uint32_t counter, function, next[2];
} shape[NODES] = {
    {0, CALLER, {1, 2}},       {1, CALLER, {5, NONE}},       {NONE, CALLER, {3, 4}},
    {2, CALLER, {5, NONE}},    {3, CALLER, {5, NONE}},       {NONE, CALLER, {NONE, NONE}},
    {4, CALLEE, {NONE, NONE}}, {NONE, CALLEE, {NONE, NONE}}, {5, CALLEE, {NONE, NONE}},
};

static const struct focus_map *map_of_line(struct arena *arena, uint32_t line) {
    struct program program = {0};
    struct graph graph = {0};
    STRINGS_ADD(arena, &program.files, "other.c", "lib.c");
    *LIST_PUSH(arena, &program.functions) = (struct function){.entry = 0};
    *LIST_PUSH(arena, &program.functions) = (struct function){.entry = 6};
    *LIST_PUSH(arena, &graph.callees) = CALLEE;
    for (uint32_t n = 0; n < NODES; n++) {
        *LIST_PUSH(arena, &graph.places) = (struct place){1, n + 1};
        *LIST_PUSH(arena, &graph) = (struct node_of_code){shape[n].counter,
                                                          shape[n].function,
                                                          {shape[n].next[0], shape[n].next[1]},
                                                          n,
                                                          n > 4,
                                                          .dispatches = n == 6,
                                                          .address = n,
                                                          .last_address = n};
    }
    *LIST_PUSH(arena, &graph) = (struct node_of_code){.first_place = NODES, .first_callee = 1};
    graph.count--;
    struct changed_lines change = {"lib.c", line, line, FOCUS_LINE};
    struct bytes map = focus_map_of(arena, &program, &graph, &change, 1);
    return map.size ? (const void *)map.data : NULL;
}

TEST(the_guard_is_the_last_reached_branch_on_the_way_to_a_changed_line) {
    static const struct {
        uint32_t line;
        uint8_t seen[COUNTERS];
        int guard, distance; /* -1 once the line is reached */
    } cases[] = {
        {9, {1, 1}, 0, 4},           {9, {1, 0, 1}, 2, 3}, {9, {1, 0, 0, 1, 1}, 6, 1},
        {9, {1, 0, 0, 1, 1, 1}, -1}, {3, {1, 1}, 0, 1},    {3, {1, 0, 1}, -1},
    };
    SCOPED(arena) arena = {0};
    static struct focus focus;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct focus_map *map = map_of_line(&arena, cases[i].line);
        focus_survey(&focus, map, (struct span){cases[i].seen, COUNTERS});
        assert_int_equal(focus.guard_count, cases[i].guard >= 0);
        assert_int_equal(focus.reached, cases[i].guard >= 0 ? FOCUS_NONE : FOCUS_LINE);
        if (focus.guard_count) {
            assert_int_equal(map->nodes[focus.guards[0].node].offset, cases[i].guard);
            assert_true(focus.guards[0].nearness == 1 / (float)cases[i].distance);
        }
    }
    assert_null(map_of_line(&arena, 99));
}

TEST(a_changed_line_without_a_counter_is_taken_by_the_ways_into_it) {
    SCOPED(arena) arena = {0};
    uint8_t counts[COUNTERS] = {1};
    static struct counters counters;
    counters = (struct counters){{{counts, COUNTERS, 0}}, 1, COUNTERS};
    const struct focus_map *map = map_of_line(&arena, 6);
    assert_int_equal(focus_level_taken(map, &counters), FOCUS_NONE);
    counts[2] = 1;
    assert_int_equal(focus_level_taken(map, &counters), FOCUS_LINE);
}

/* Of a hundred entries, the one that passes the first test should get most of the picks. */
TEST(the_entry_nearest_to_a_change_is_picked_most) {
    SCOPED(arena) arena = {0};
    static struct queue queue;
    static struct focus focus;
    static struct coverage coverage;
    uint8_t seen[COUNTERS] = {1, 1, 1};
    struct edge edges[COUNTERS] = {{.top_rated = 1}, {.top_rated = 1}, {.top_rated = 50}};
    coverage = (struct coverage){.counters.edge_limit = COUNTERS,
                                 .seen = seen,
                                 .edges = edges,
                                 .focus_map = map_of_line(&arena, 9),
                                 .focus = &focus};
    struct rng rng = {1};
    for (int i = 0; i < 100; i++)
        queue_add(&queue, (struct entry){.record.kind = RECORD_CORPUS});
    int picks = 0;
    for (int i = 0; i < 1000; i++)
        picks += queue_pick(&queue, &coverage, &rng) == &queue.entries[49];
    assert_in_range(picks, 750, 950);
}

RUN(cmocka_unit_test(the_guard_is_the_last_reached_branch_on_the_way_to_a_changed_line),
    cmocka_unit_test(a_changed_line_without_a_counter_is_taken_by_the_ways_into_it),
    cmocka_unit_test(the_entry_nearest_to_a_change_is_picked_most))
