#include "coverage/reach.h"

enum { MAX_FORWARDS = 8, MAX_VISITS = 20000, MAX_ALL_VISITS = 20000000 };
enum state { STATE_UNKNOWN, STATE_MISSED, STATE_HIT };

struct reading {
    const struct program *program;
    const struct graph *graph;
    uint8_t *states;
    uint32_t *stamps, *stack, stamp;
    uint32_t **line_stamps; /* by file and line; UINT32_MAX for a line that was reached */
    size_t visits, most;
    struct coverage_map *map;
    struct arena *frontier_arena;
    struct frontier frontier;
    struct map
        branch_counts; /* on each line of one function, so all targets number branches alike */
};

/* Code without a counter of its own counts as reached if the code that leads to it does. */
static void settle_states(struct reading *reading, const uint8_t *marks) {
    const struct graph *graph = reading->graph;
    for (uint32_t n = 0; n < graph->count; n++) {
        const struct node_of_code *node = &graph->items[n];
        if (node->counter != NO_NODE)
            reading->states[n] = marks && marks[node->counter] ? STATE_HIT : STATE_MISSED;
        for (size_t i = 0; i < 2; i++)
            if (node->next[i] != NO_NODE && node->next[i] > n &&
                reading->states[n] > reading->states[node->next[i]])
                reading->states[node->next[i]] = reading->states[n];
    }
}

/* A prologue may come before the first counter. */
static enum state state_of_function(const struct reading *reading, uint32_t index) {
    const struct graph *graph = reading->graph;
    for (uint32_t n = reading->program->functions.items[index].entry;
         n < graph->count && graph->items[n].function == index; n++)
        if (reading->states[n])
            return (enum state)reading->states[n];
    return STATE_UNKNOWN;
}

/* The node with a counter that a way out of a branch comes to, or NO_NODE. */
static uint32_t destination(const struct graph *graph, uint32_t n) {
    for (size_t i = 0; i < MAX_FORWARDS && n != NO_NODE && graph->items[n].counter == NO_NODE; i++)
        n = graph->items[n].next[1] == NO_NODE ? graph->items[n].next[0] : NO_NODE;
    return n != NO_NODE && graph->items[n].counter != NO_NODE ? n : NO_NODE;
}

static void visit(struct reading *reading, uint32_t n, size_t *top) {
    if (n != NO_NODE && reading->stamps[n] != reading->stamp &&
        (reading->states[n] != STATE_HIT || reading->graph->items[n].counter == NO_NODE)) {
        reading->stamps[n] = reading->stamp;
        reading->stack[(*top)++] = n;
    }
}

/* The unreached lines that can follow a node, in its function and in those that it calls. */
static uint64_t lines_behind(struct reading *reading, uint32_t start) {
    const struct graph *graph = reading->graph;
    uint64_t lines = 0;
    size_t top = 0;
    reading->stamp++;
    visit(reading, start, &top);
    for (size_t visits = 0; top && visits < MAX_VISITS; visits++, reading->visits++) {
        const struct node_of_code *node = &graph->items[reading->stack[--top]];
        for (uint32_t i = node->first_place; i < node[1].first_place; i++) {
            uint32_t *stamp =
                &reading->line_stamps[graph->places.items[i].file][graph->places.items[i].line];
            lines += *stamp < reading->stamp;
            *stamp = *stamp < reading->stamp ? reading->stamp : *stamp;
        }
        for (uint32_t i = node->first_callee; i < node[1].first_callee; i++)
            visit(reading, reading->program->functions.items[graph->callees.items[i]].entry, &top);
        visit(reading, node->next[0], &top);
        visit(reading, node->next[1], &top);
    }
    return lines;
}

void frontier_offer(struct arena *arena, struct frontier *frontier, struct frontier_branch branch,
                    size_t most) {
    size_t at = 0;
    while (at < frontier->count && (frontier->items[at].line != branch.line ||
                                    strcmp(frontier->items[at].file, branch.file) != 0))
        at++;
    if (at == frontier->count)
        *LIST_PUSH(arena, frontier) = branch;
    else if (frontier->items[at].hidden_lines >= branch.hidden_lines)
        return;
    for (; at && frontier->items[at - 1].hidden_lines < branch.hidden_lines; at--)
        frontier->items[at] = frontier->items[at - 1];
    frontier->items[at] = branch;
    frontier->count -= frontier->count > most;
}

static void read_branch(struct reading *reading, struct arena *arena, uint32_t n) {
    const struct node_of_code *node = &reading->graph->items[n];
    const char *file = reading->program->files.items[node->jump.file],
               *key = arena_printf(arena, "%u:%u", node->jump.file, node->jump.line);
    for (size_t way = 0; way < 2; way++) {
        uint32_t to = destination(reading->graph, node->next[way]);
        if (to == NO_NODE)
            continue;
        bool came = reading->states[n] == STATE_HIT,
             taken = came && reading->states[to] == STATE_HIT;
        int64_t number = map_number(&reading->branch_counts, key);
        map_put_number(&reading->branch_counts, key, number + 1);
        coverage_map_add(reading->map, file, ITEM_BRANCH,
                         (struct coverage_map_item){node->jump.line, taken, (uint64_t)number});
        uint64_t hidden = came && !taken && reading->most && reading->visits < MAX_ALL_VISITS
                              ? lines_behind(reading, to)
                              : 0;
        if (hidden)
            frontier_offer(reading->frontier_arena, &reading->frontier,
                           (struct frontier_branch){
                               file, reading->program->functions.items[node->function].name,
                               node->jump.line, hidden},
                           reading->most);
    }
}

static void read_lines(struct reading *reading, struct arena *arena) {
    const struct graph *graph = reading->graph;
    const struct strings *files = &reading->program->files;
    uint32_t *longest = arena_take(arena, (files->count + 1) * sizeof *longest);
    FOR_EACH(place, graph->places)
        longest[place->file] = (uint32_t)max_count(place->line, longest[place->file]);
    for (size_t i = 0; i < files->count; i++)
        reading->line_stamps[i] = arena_take(arena, ((size_t)longest[i] + 1) * sizeof(uint32_t));
    for (uint32_t n = 0; n < graph->count; n++)
        for (uint32_t i = graph->items[n].first_place;
             reading->states[n] && i < graph->items[n + 1].first_place; i++) {
            struct place place = graph->places.items[i];
            coverage_map_add(
                reading->map, files->items[place.file], ITEM_LINE,
                (struct coverage_map_item){place.line, reading->states[n] == STATE_HIT});
            if (reading->states[n] == STATE_HIT)
                reading->line_stamps[place.file][place.line] = UINT32_MAX;
        }
}

struct frontier reach_read(struct arena *arena, const struct program *program,
                           const struct graph *graph, const uint8_t *marks,
                           struct coverage_map *map, size_t most) {
    SCOPED(arena) scratch = {0};
    struct reading reading = {program, graph, .most = most, .map = map, .frontier_arena = arena};
    reading.states = arena_take(&scratch, graph->count + 1);
    reading.stamps = arena_take(&scratch, (graph->count + 1) * sizeof(uint32_t));
    reading.stack = arena_take(&scratch, (graph->count + 1) * sizeof(uint32_t));
    reading.line_stamps =
        (uint32_t **)arena_take(&scratch, (program->files.count + 1) * sizeof(uint32_t *));
    settle_states(&reading, marks);
    read_lines(&reading, &scratch);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const struct function *function = &program->functions.items[i];
        enum state state =
            function->start.file == NO_FILE ? STATE_UNKNOWN : state_of_function(&reading, i);
        if (state)
            coverage_map_add(map, program->files.items[function->start.file], ITEM_FUNCTION,
                             (struct coverage_map_item){function->start.line, state == STATE_HIT,
                                                        .name = function->name,
                                                        .last_line = function->last_line});
    }
    for (uint32_t n = 0; n < graph->count; n++) {
        const struct node_of_code *node = &graph->items[n];
        if (n && node->function != node[-1].function)
            map_release(&reading.branch_counts);
        if (reading.states[n] && node->next[1] != NO_NODE && node->jump.file != NO_FILE)
            read_branch(&reading, &scratch, n);
    }
    coverage_map_sort(map);
    map_release(&reading.branch_counts);
    return reading.frontier;
}
