#include "coverage/graph.h"

#include "base/text.h"
#include "coverage/blocks.h"

static struct listing decode(struct arena *arena, const struct program *program, uint64_t low,
                             uint64_t high) {
    return listing_decode(arena, binary_bytes(&program->binary, low, high - low), low);
}

static uint32_t counter_of(const struct program *program, const struct instruction *instruction) {
    uint64_t index = instruction->operand - program->binary.counters;
    return index < program->counter_count ? (uint32_t)index : NO_NODE;
}

static void add_place(struct graph *graph, struct program *program, struct function *function,
                      uint64_t address) {
    struct node_of_code *node = &graph->items[graph->count - 1];
    struct place place = program_place(program, address);
    if (place.file == NO_FILE)
        return;
    if (graph->places.count == node->first_place || memcmp(&node->jump, &place, sizeof place) != 0)
        *LIST_PUSH(&program->arena, &graph->places) = place;
    node->jump = place;
    if (place.file == function->start.file && place.line > function->last_line)
        function->last_line = place.line;
}

/* A node has its successors at the start of `next`. */
static void add_node(struct graph *graph, struct program *program, const struct function *function,
                     const struct block *block, const struct instruction *first) {
    struct node_of_code *node = LIST_PUSH(&program->arena, graph);
    *node = (struct node_of_code){block->counter,
                                  (uint32_t)(function - program->functions.items),
                                  {NO_NODE, NO_NODE},
                                  (uint32_t)graph->places.count,
                                  (uint32_t)graph->callees.count,
                                  {NO_FILE, 0},
                                  first->flow == FLOW_JUMP,
                                  block->dispatches,
                                  first->address};
    for (size_t i = 0, count = 0; i < LENGTH(block->next); i++)
        if (block->next[i] != NO_NODE)
            node->next[count++] = function->entry + block->next[i];
}

static void add_function(struct graph *graph, struct program *program, struct function *function) {
    SCOPED(arena) scratch = {0};
    struct listing listing = decode(&scratch, program, function->low, function->high);
    struct blocks blocks =
        blocks_find(&scratch, listing, program->binary.counters, program->counter_count);
    function->entry = listing.count ? (uint32_t)graph->count : NO_NODE;
    FOR_EACH(one, listing) {
        if (!graph->count || function->entry + one->node == graph->count)
            add_node(graph, program, function, &blocks.items[one->node], one);
        graph->items[graph->count - 1].last_address = one->address;
        /* A counter's own instructions, and a bare jump, borrow the line of what stands near. */
        if (counter_of(program, one) == NO_NODE && !graph->items[graph->count - 1].only_jumps)
            add_place(graph, program, function, one->address);
        const struct function *callee = program_function(program, one->operand);
        if (callee)
            *LIST_PUSH(&program->arena, &graph->callees) =
                (uint32_t)(callee - program->functions.items);
    }
}

/* Where addresses are filled in at load time, as for Rust, any function may be reached. */
static void mark_reachable(const struct graph *graph, struct program *program) {
    struct function *functions = program->functions.items;
    SCOPED(arena) arena = {0};
    uint32_t *stack = arena_take(&arena, (program->functions.count + 1) * sizeof *stack);
    size_t top = 0;
    program_mark_pointed_to(program);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        functions[i].reachable |=
            !program->binary.fixed || text_starts(functions[i].name, "LLVMFuzzer");
        if (functions[i].reachable)
            stack[top++] = i;
    }
    while (top) {
        uint32_t index = stack[--top];
        for (uint32_t n = functions[index].entry;
             n < graph->count && graph->items[n].function == index; n++)
            for (uint32_t c = graph->items[n].first_callee; c < graph->items[n + 1].first_callee;
                 c++)
                if (!functions[graph->callees.items[c]].reachable)
                    functions[stack[top++] = graph->callees.items[c]].reachable = true;
    }
}

void graph_build(struct graph *graph, struct program *program) {
    *graph = (struct graph){0};
    FOR_EACH(function, program->functions) {
        function->entry = NO_NODE;
        if (program->binary.fixed || function->start.file != NO_FILE)
            add_function(graph, program, function);
    }
    *LIST_PUSH(&program->arena, graph) =
        (struct node_of_code){.first_place = (uint32_t)graph->places.count,
                              .first_callee = (uint32_t)graph->callees.count};
    graph->count--;
    mark_reachable(graph, program);
}
