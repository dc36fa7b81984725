#include "coverage/blocks.h"

static void link_blocks(struct blocks blocks, struct listing listing) {
    FOR_EACH(one, listing) {
        const struct instruction *target = listing_target(listing, one);
        struct block *block = &blocks.items[one->node];
        uint32_t following = one + 1 < LIST_END(&listing) ? one[1].node : NO_NODE;
        if (following == one->node)
            continue;
        block->next[0] = target ? target->node : NO_NODE;
        block->next[1] = one->flow == FLOW_ON || one->flow == FLOW_BRANCH ? following : NO_NODE;
        block->dispatches = one->flow == FLOW_END && one->calls;
        for (size_t i = 0; i < LENGTH(block->next); i++)
            if (block->next[i] != NO_NODE)
                blocks.items[block->next[i]].has_predecessor = true;
    }
}

struct blocks blocks_find(struct arena *arena, struct listing listing, uint64_t counters,
                          uint64_t counter_count) {
    struct blocks blocks = {0};
    for (size_t i = 0; i < listing.count; i++) {
        struct instruction *target = listing_target(listing, &listing.items[i]);
        if (target)
            target->starts_node = true;
    }
    struct block *last = NULL;
    FOR_EACH(one, listing) {
        uint32_t counter =
            one->operand - counters < counter_count ? (uint32_t)(one->operand - counters) : NO_NODE;
        if (!last || one->starts_node || one[-1].flow != FLOW_ON ||
            (counter != NO_NODE && last->counter != NO_NODE && counter != last->counter))
            *(last = LIST_PUSH(arena, &blocks)) = (struct block){NO_NODE, {NO_NODE, NO_NODE}};
        if (counter != NO_NODE)
            last->counter = counter;
        one->node = (uint32_t)blocks.count - 1;
    }
    if (blocks.count)
        link_blocks(blocks, listing);
    return blocks;
}

/* A jump through a table may lead to any block that nothing else leads to. */
static bool leads_to(struct blocks blocks, uint32_t from, uint32_t to) {
    const struct block *block = &blocks.items[from];
    return block->next[0] == to || block->next[1] == to ||
           (block->dispatches && to && !blocks.items[to].has_predecessor);
}

/* Adds the nearest counters in one direction. False if some way has no counter before its end. */
static bool add_nearest(struct arena *arena, struct blocks blocks, uint32_t start, bool forward,
                        struct counter_list *counters) {
    SCOPED(arena) scratch = {0};
    bool *met = arena_take(&scratch, blocks.count), closed = true;
    uint32_t *stack = arena_take(&scratch, blocks.count * sizeof *stack);
    size_t top = 1;
    met[stack[0] = start] = true;
    while (top) {
        uint32_t index = stack[--top];
        const struct block *block = &blocks.items[index];
        if (block->counter != NO_NODE) {
            *LIST_PUSH(arena, counters) = block->counter;
            continue;
        }
        closed &= forward
                      ? block->next[0] != NO_NODE || block->next[1] != NO_NODE || block->dispatches
                      : index != 0;
        for (uint32_t other = 0; other < blocks.count; other++)
            if (!met[other] &&
                (forward ? leads_to(blocks, index, other) : leads_to(blocks, other, index)))
                met[stack[top++] = other] = true;
    }
    return closed;
}

void blocks_add_counters(struct arena *arena, struct blocks blocks, uint32_t block,
                         struct part *part) {
    if (!add_nearest(arena, blocks, block, false, &part->before) || !part->before.count)
        for (size_t i = 0; i < blocks.count; i++)
            if (blocks.items[i].counter != NO_NODE)
                *LIST_PUSH(arena, &part->before) = blocks.items[i].counter;
    if (!add_nearest(arena, blocks, block, true, &part->after))
        part->after.count = 0;
}
