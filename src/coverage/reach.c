#include "coverage/reach.h"

#include "coverage/sheet.h"

#include <stdlib.h>

enum { MAX_FORWARDS = 8, MAX_VISITS = 20000, MAX_ALL_VISITS = 20000000 };
enum state { STATE_UNKNOWN, STATE_MISSED, STATE_HIT };

struct reading {
    const struct program *program;
    const struct graph *graph;
    uint8_t *states;
    uint32_t *stamps, *stack, stamp;
    uint32_t **line_stamps; /* by file and line; UINT32_MAX for a line that was reached */
    size_t visits, most;
};

/* Code without a counter of its own fares as the code that leads to it. */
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

void frontier_offer(json_t *frontier, json_t *entry, size_t most) {
    size_t at = 0;
    json_t *other;
    JSON_EACH(other, frontier) {
        bool twin = json_count(other, "line") == json_count(entry, "line") &&
                    json_text_is(other, "file", json_text(entry, "file"));
        bool better = json_count(other, "hidden_lines") >= json_count(entry, "hidden_lines");
        if (twin && better) {
            json_decref(entry);
            return;
        }
        if (twin)
            json_array_remove(frontier, other_index--);
        at += better;
    }
    json_array_insert_new(frontier, at, entry);
    json_array_remove(frontier, most);
}

/* `numbers` counts a function's branches on each line, so that all targets number them alike. */
static void read_branch(struct reading *reading, uint32_t n, json_t *numbers, json_t *sheet,
                        json_t *frontier) {
    const struct node_of_code *node = &reading->graph->items[n];
    const char *file = reading->program->files.items[node->jump.file],
               *key = (const char *)&node->jump;
    for (size_t way = 0; way < 2; way++) {
        uint32_t to = destination(reading->graph, node->next[way]);
        if (to == NO_NODE)
            continue;
        bool came = reading->states[n] == STATE_HIT,
             taken = came && reading->states[to] == STATE_HIT;
        json_int_t number = json_integer_value(json_object_getn(numbers, key, sizeof node->jump));
        json_object_setn_new_nocheck(numbers, key, sizeof node->jump, json_integer(number + 1));
        sheet_put_branch(sheet, file, node->jump.line, (uint64_t)number, taken);
        uint64_t hidden = frontier && came && !taken && reading->visits < MAX_ALL_VISITS
                              ? lines_behind(reading, to)
                              : 0;
        if (!hidden)
            continue;
        json_t *entry = json_object();
        json_put_text(entry, "file", file);
        json_put_count(entry, "line", node->jump.line);
        json_put_text(entry, "function", reading->program->functions.items[node->function].name);
        json_put_count(entry, "hidden_lines", hidden);
        frontier_offer(frontier, entry, reading->most);
    }
}

static void read_lines(struct reading *reading, struct arena *arena, json_t *sheet) {
    const struct graph *graph = reading->graph;
    const struct strings *files = &reading->program->files;
    uint32_t *longest = arena_take(arena, (files->count + 1) * sizeof *longest);
    for (const struct place *place = graph->places.items; place < LIST_END(&graph->places); place++)
        longest[place->file] =
            place->line > longest[place->file] ? place->line : longest[place->file];
    for (size_t i = 0; i < files->count; i++)
        reading->line_stamps[i] = arena_take(arena, ((size_t)longest[i] + 1) * sizeof(uint32_t));
    for (uint32_t n = 0; n < graph->count; n++)
        for (uint32_t i = graph->items[n].first_place;
             reading->states[n] && i < graph->items[n + 1].first_place; i++) {
            struct place place = graph->places.items[i];
            sheet_put_line(sheet, files->items[place.file], place.line,
                           reading->states[n] == STATE_HIT);
            if (reading->states[n] == STATE_HIT)
                reading->line_stamps[place.file][place.line] = UINT32_MAX;
        }
}

void reach_read(const struct program *program, const struct graph *graph, const uint8_t *marks,
                json_t *sheet, json_t *frontier, size_t most) {
    struct arena arena = {0};
    json_t *numbers = json_object();
    struct reading reading = {program,
                              graph,
                              arena_take(&arena, graph->count + 1),
                              arena_take(&arena, (graph->count + 1) * sizeof(uint32_t)),
                              arena_take(&arena, (graph->count + 1) * sizeof(uint32_t)),
                              .line_stamps = (uint32_t **)arena_take(
                                  &arena, (program->files.count + 1) * sizeof(uint32_t *))};
    reading.most = most;
    settle_states(&reading, marks);
    read_lines(&reading, &arena, sheet);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const struct function *function = &program->functions.items[i];
        enum state state =
            function->start.file == NO_FILE ? STATE_UNKNOWN : state_of_function(&reading, i);
        if (state)
            sheet_put_function(sheet, program->files.items[function->start.file], function->name,
                               function->start.line, function->last_line, state == STATE_HIT);
    }
    for (uint32_t n = 0; n < graph->count; n++) {
        const struct node_of_code *node = &graph->items[n];
        if (n && node->function != node[-1].function)
            json_object_clear(numbers);
        if (reading.states[n] && node->next[1] != NO_NODE && node->jump.file != NO_FILE)
            read_branch(&reading, n, numbers, sheet, frontier);
    }
    json_decref(numbers);
    arena_release(&arena);
}
