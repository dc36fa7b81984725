#include "coverage/graph.h"

#include "base/text.h"
#include "engine/pool.h"

#include <capstone/capstone.h>
#include <stdlib.h>

enum flow { FLOW_ON, FLOW_BRANCH, FLOW_JUMP, FLOW_END };

struct instruction {
    uint64_t address, operand; /* the address that it names, or 0 */
    enum flow flow;
    bool starts_node;
    uint32_t node;
};

struct listing {
    struct instruction *items;
    size_t count, capacity;
};

/* In Intel's syntax: "byte ptr [rip + 0x2f1a]", "0x401136", "eax, 0x401136". */
static uint64_t named_address(const cs_insn *decoded) {
    const char *relative = strstr(decoded->op_str, "[rip "),
               *number = strstr(decoded->op_str, "0x");
    if (relative) {
        uint64_t distance = strtoull(relative + strlen("[rip + "), NULL, 0);
        return decoded->address + decoded->size +
               (relative[strlen("[rip ")] == '-' ? -distance : distance);
    }
    const char *last = strstr(decoded->op_str, ", 0x");
    uint64_t value = number ? strtoull(number, NULL, 16) : 0,
             immediate = last ? strtoull(last + 2, NULL, 16) : 0;
    return immediate > value ? immediate : value;
}

static enum flow flow_of(const cs_insn *decoded) {
    if (decoded->id == X86_INS_JMP)
        return text_starts(decoded->op_str, "0x") ? FLOW_JUMP : FLOW_END;
    if (decoded->id == X86_INS_RET || text_starts(decoded->mnemonic, "ud2") ||
        decoded->id == X86_INS_INT3)
        return FLOW_END;
    return decoded->mnemonic[0] == 'j' ? FLOW_BRANCH : FLOW_ON;
}

/* A byte that the library does not know is stepped over; the code soon falls into step again. */
static struct listing decode(struct arena *arena, csh decoder, const struct program *program,
                             uint64_t low, uint64_t high) {
    struct bytes code = program_code(program, low, high);
    const uint8_t *at = (const uint8_t *)code.data;
    struct listing listing = {0};
    cs_insn *decoded = cs_malloc(decoder);
    while (code.size) {
        if (cs_disasm_iter(decoder, &at, &code.size, &low, decoded))
            *LIST_PUSH(arena, &listing) =
                (struct instruction){decoded->address, named_address(decoded), flow_of(decoded)};
        else
            at++, low++, code.size--;
    }
    cs_free(decoded, 1);
    return listing;
}

static uint32_t counter_of(const struct program *program, const struct instruction *instruction) {
    uint64_t index = instruction->operand - program->counters;
    return index < program->counter_count && index < POOL_SLOTS ? (uint32_t)index : NO_NODE;
}

static int by_address(const void *left, const void *right) {
    const struct instruction *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static struct instruction *target_of(struct listing listing, const struct instruction *jump) {
    if (jump->flow != FLOW_BRANCH && jump->flow != FLOW_JUMP)
        return NULL;
    return bsearch(&(struct instruction){.address = jump->operand}, listing.items, listing.count,
                   sizeof *jump, by_address);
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

static void add_nodes(struct graph *graph, struct program *program, struct function *function,
                      struct listing listing) {
    for (size_t i = 0; i < listing.count; i++) {
        struct instruction *target = target_of(listing, &listing.items[i]);
        if (target)
            target->starts_node = true;
        listing.items[i].starts_node |= i == 0 || listing.items[i - 1].flow != FLOW_ON;
    }
    for (struct instruction *one = listing.items; one < LIST_END(&listing); one++) {
        uint32_t counter = counter_of(program, one),
                 before = one->starts_node || !graph->count
                              ? NO_NODE
                              : graph->items[graph->count - 1].counter;
        if (one->starts_node || !graph->count ||
            (counter != NO_NODE && before != NO_NODE && counter != before))
            *LIST_PUSH(&program->arena, graph) =
                (struct node_of_code){one->address,
                                      NO_NODE,
                                      (uint32_t)(function - program->functions.items),
                                      {NO_NODE, NO_NODE},
                                      (uint32_t)graph->places.count,
                                      (uint32_t)graph->callees.count,
                                      {NO_FILE, 0},
                                      one->flow == FLOW_JUMP};
        one->node = (uint32_t)graph->count - 1;
        if (counter != NO_NODE)
            graph->items[one->node].counter = counter;
        /* A counter's own instructions, and a bare jump, borrow the line of what stands near. */
        if (counter == NO_NODE && !graph->items[one->node].only_jumps)
            add_place(graph, program, function, one->address);
        const struct function *callee = program_function(program, one->operand);
        if (callee)
            *LIST_PUSH(&program->arena, &graph->callees) =
                (uint32_t)(callee - program->functions.items);
    }
}

static void link_nodes(struct graph *graph, struct listing listing) {
    for (struct instruction *one = listing.items, *end = one + listing.count; one < end; one++) {
        const struct instruction *target = target_of(listing, one);
        uint32_t *next = graph->items[one->node].next,
                 following = one + 1 < end ? one[1].node : NO_NODE;
        if (following == one->node)
            continue;
        if (target)
            *next++ = target->node;
        if (one->flow == FLOW_ON || one->flow == FLOW_BRANCH)
            *next = following;
    }
}

/* Where addresses are filled in at load time, as for Rust, any function may be reached. */
static void mark_reachable(const struct graph *graph, struct program *program) {
    struct function *functions = program->functions.items;
    uint32_t *stack = memory_zeroed((program->functions.count + 1) * sizeof *stack);
    size_t top = 0;
    program_mark_pointed_to(program);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        functions[i].reachable |= !program->fixed || text_starts(functions[i].name, "LLVMFuzzer");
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
    free(stack);
}

void graph_build(struct graph *graph, struct program *program) {
    csh decoder;
    *graph = (struct graph){0};
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return;
    for (size_t i = 0; i < program->functions.count; i++) {
        struct function *function = &program->functions.items[i];
        struct arena scratch = {0};
        bool needed = program->fixed || function->start.file != NO_FILE;
        struct listing listing =
            needed ? decode(&scratch, decoder, program, function->low, function->high)
                   : (struct listing){0};
        function->entry = listing.count ? (uint32_t)graph->count : NO_NODE;
        add_nodes(graph, program, function, listing);
        link_nodes(graph, listing);
        arena_release(&scratch);
    }
    cs_close(&decoder);
    *LIST_PUSH(&program->arena, graph) =
        (struct node_of_code){.first_place = (uint32_t)graph->places.count,
                              .first_callee = (uint32_t)graph->callees.count};
    graph->count--;
    mark_reachable(graph, program);
}

static bool is_among(const struct program *program, struct place place,
                     const struct line_span *spans, size_t count) {
    for (size_t i = 0; place.file != NO_FILE && i < count; i++)
        if (place.line >= spans[i].first && place.line <= spans[i].last &&
            strcmp(spans[i].file, program->files.items[place.file]) == 0)
            return true;
    return false;
}

struct bytes graph_counters_of(struct arena *arena, const struct program *program,
                               const struct line_span *spans, size_t count) {
    size_t size = program->counter_count < POOL_SLOTS ? program->counter_count : POOL_SLOTS;
    char *marks = arena_take(arena, size + 1);
    bool any = false;
    csh decoder;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return (struct bytes){0};
    for (size_t r = 0; r + 1 < program->rows.count; r++) {
        const struct row *row = &program->rows.items[r];
        if (!is_among(program, row->place, spans, count))
            continue;
        struct arena scratch = {0};
        struct listing listing = decode(&scratch, decoder, program, row->address, row[1].address);
        for (size_t i = 0; i < listing.count; i++) {
            size_t counter = counter_of(program, &listing.items[i]);
            if (counter != NO_NODE) {
                marks[counter] = 1;
                any = true;
            }
        }
        arena_release(&scratch);
    }
    cs_close(&decoder);
    return (struct bytes){marks, any ? size : 0};
}
