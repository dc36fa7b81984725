#include "coverage/focus.h"

#include "base/units.h"

enum { MAX_FORWARDS = 8 };

struct node_list {
    uint32_t *items;
    size_t count, capacity;
};

struct mapping {
    const struct graph *graph;
    struct node_list *sources; /* for each node */
    uint8_t *levels;
};

static void add_source(struct arena *arena, struct mapping *mapping, uint32_t to, uint32_t from) {
    if (to != NO_NODE)
        *LIST_PUSH(arena, &mapping->sources[to]) = from;
}

/* A jump through a table may lead to any node of its function that nothing else leads to. */
static void add_cases(struct arena *arena, struct mapping *mapping, uint32_t entry) {
    const struct graph *graph = mapping->graph;
    uint32_t dispatcher = NO_NODE;
    for (uint32_t n = entry;
         n < graph->count && graph->items[n].function == graph->items[entry].function; n++) {
        if (dispatcher != NO_NODE && !mapping->sources[n].count)
            add_source(arena, mapping, n, dispatcher);
        dispatcher = graph->items[n].dispatches ? n : dispatcher;
    }
}

static void find_sources(struct arena *arena, struct mapping *mapping,
                         const struct program *program) {
    const struct graph *graph = mapping->graph;
    mapping->sources = arena_take(arena, (graph->count + 1) * sizeof *mapping->sources);
    for (uint32_t n = 0; n < graph->count; n++) {
        const struct node_of_code *node = &graph->items[n];
        for (size_t i = 0; i < LENGTH(node->next); i++)
            add_source(arena, mapping, node->next[i], n);
        for (uint32_t i = node->first_callee; i < node[1].first_callee; i++)
            add_source(arena, mapping, program->functions.items[graph->callees.items[i]].entry, n);
    }
    FOR_EACH(function, program->functions)
        add_cases(arena, mapping, function->entry);
}

/* For each file of the program, the level of each line. */
static struct bytes *line_levels(struct arena *arena, const struct program *program,
                                 const struct changed_lines *changes, size_t count) {
    struct bytes *files = arena_take(arena, (program->files.count + 1) * sizeof *files);
    for (size_t file = 0; file < program->files.count; file++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (strcmp(changes[i].file, program->files.items[file]) == 0)
                size = max_count(size, (size_t)changes[i].last + 1);
        char *levels = arena_take(arena, size + 1);
        for (size_t i = 0; size && i < count; i++)
            if (strcmp(changes[i].file, program->files.items[file]) == 0)
                for (size_t line = changes[i].first; line <= changes[i].last; line++)
                    levels[line] = (char)max_count((uint8_t)levels[line], changes[i].level);
        files[file] = (struct bytes){levels, size};
    }
    return files;
}

/* The first counter on a way that only its start leads into. */
static uint32_t witness_on(const struct mapping *mapping, uint32_t n) {
    for (size_t i = 0; i < MAX_FORWARDS && n != NO_NODE && mapping->sources[n].count == 1; i++) {
        const struct node_of_code *node = &mapping->graph->items[n];
        if (node->counter != NO_NODE)
            return node->counter;
        n = node->next[0];
    }
    return FOCUS_NO_COUNTER;
}

static bool has_witness(const struct mapping *mapping, uint32_t n) {
    const struct node_of_code *node = &mapping->graph->items[n];
    return node->counter != NO_NODE || witness_on(mapping, node->next[0]) != FOCUS_NO_COUNTER ||
           witness_on(mapping, node->next[1]) != FOCUS_NO_COUNTER;
}

static void raise_level(struct mapping *mapping, uint32_t n, uint8_t level) {
    mapping->levels[n] = (uint8_t)max_count(mapping->levels[n], level);
}

static void find_levels(struct arena *arena, struct mapping *mapping, const struct bytes *files) {
    const struct graph *graph = mapping->graph;
    mapping->levels = arena_take(arena, graph->count + 1);
    for (uint32_t n = 0; n < graph->count; n++)
        for (uint32_t i = graph->items[n].first_place; i < graph->items[n + 1].first_place; i++) {
            struct place place = graph->places.items[i];
            if (place.line < files[place.file].size)
                raise_level(mapping, n, (uint8_t)files[place.file].data[place.line]);
        }
    /* Compilers leave out the counter where ways join, so the ways that lead there stand for it. */
    for (uint32_t n = (uint32_t)graph->count; n-- > 0;)
        if (mapping->levels[n] && !has_witness(mapping, n))
            FOR_EACH(source, mapping->sources[n])
                if (graph->items[*source].function == graph->items[n].function)
                    raise_level(mapping, *source, mapping->levels[n]);
}

static struct focus_node describe(const struct mapping *mapping, uint32_t n, uint64_t counters) {
    const struct node_of_code *node = &mapping->graph->items[n];
    return (struct focus_node){
        .witnesses = {node->counter == NO_NODE ? FOCUS_NO_COUNTER : node->counter,
                      witness_on(mapping, node->next[0]), witness_on(mapping, node->next[1])},
        .offset = (int32_t)(node->address - counters),
        .size = (uint16_t)(node->last_address - node->address),
        .level = mapping->levels[n]};
}

/* Walks back from the changed nodes, breadth first, so that a full map holds the nearest. */
static void fill_map(struct arena *arena, const struct mapping *mapping, uint64_t counters,
                     struct focus_map *map) {
    uint32_t *order = arena_take(arena, FOCUS_MAX_NODES * sizeof *order), used = 0;
    uint32_t *numbers = arena_take(arena, (mapping->graph->count + 1) * sizeof *numbers); /* + 1 */
    for (unsigned level = FOCUS_LINE; level > FOCUS_NONE; level--)
        for (uint32_t n = 0; n < mapping->graph->count && map->count < FOCUS_MAX_NODES; n++)
            if (mapping->levels[n] == level) {
                order[map->count] = n;
                numbers[n] = ++map->count;
            }
    for (uint32_t i = 0; i < map->count; i++) {
        map->nodes[i] = describe(mapping, order[i], counters);
        map->nodes[i].first_source = used;
        FOR_EACH(source, mapping->sources[order[i]]) {
            if (!numbers[*source] && map->count < FOCUS_MAX_NODES) {
                order[map->count] = *source;
                numbers[*source] = ++map->count;
            }
            if (numbers[*source] && used < FOCUS_MAX_SOURCES)
                map->sources[used++] = numbers[*source] - 1;
        }
    }
    map->nodes[map->count].first_source = used;
}

struct bytes focus_map_of(struct arena *arena, const struct program *program,
                          const struct graph *graph, const struct changed_lines *changes,
                          size_t count) {
    SCOPED(arena) scratch = {0};
    struct mapping mapping = {graph};
    struct focus_map *map = arena_take(arena, sizeof *map);
    find_sources(&scratch, &mapping, program);
    find_levels(&scratch, &mapping, line_levels(&scratch, program, changes, count));
    fill_map(&scratch, &mapping, program->binary.counters, map);
    return (struct bytes){(const char *)map, map->count ? sizeof *map : 0};
}
