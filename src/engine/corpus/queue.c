#include "engine/corpus/queue.h"

enum {
    FRESH_BATCHES = 4, /* how long a new entry is preferred */

    UPDATE_WORK_PER_PICK = 96, /* entries and edges; keeps updates near 1% of the time */
};

bool queue_add(struct queue *queue, struct entry entry) {
    if (queue->count == QUEUE_MAX_ENTRIES)
        return false;
    queue->entries[queue->count] = entry;
    if (entry.level > queue->best_level) {
        queue->best_level = entry.level;
        queue->picks_until_update = 0;
    }
    if (entry.record.kind != RECORD_COUNT && entry.record.kind != RECORD_CORPUS) {
        queue->fresh[++queue->fresh_top % QUEUE_FRESH_ENTRIES] = queue->count;
        queue->fresh_count += queue->fresh_count < QUEUE_FRESH_ENTRIES;
    }
    queue->count++;
    return true;
}

/* An approximation that is good enough for a weight, and needs no libm. */
static float square_root(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits >> 1) + 0x1fbd1df5;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void rate_rarity(struct queue *queue, const struct coverage *coverage) {
    for (uint32_t i = 0; i < queue->count; i++)
        queue->entries[i].rarity = 0;
    for (size_t i = 0; i < coverage->counters.edge_limit; i++) {
        const struct edge *edge = &coverage->edges[i];
        if (coverage->seen[i] && edge->top_rated && edge->top_rated <= queue->count)
            queue->entries[edge->top_rated - 1].rarity += 1 / (4 + (float)edge->samples);
    }
}

static bool is_step(const struct entry *entry) {
    return entry->record.kind == RECORD_MATCH || entry->record.kind == RECORD_STEP;
}

static float freshness(const struct entry *entry) {
    float slowness = entry->ticks > BATCH_TICKS ? (float)entry->ticks / BATCH_TICKS : 1;
    float age = 1 + entry->spent / FRESH_BATCHES;
    return 1 / (slowness * (entry->rarity > 0 ? square_root(age) : age));
}

static void rate_nearness(struct queue *queue, const struct coverage *coverage) {
    const struct focus *focus = coverage->focus;
    focus_survey(coverage->focus, coverage->focus_map,
                 (struct span){coverage->seen, coverage->counters.edge_limit});
    for (uint32_t i = 0; i < queue->count; i++)
        queue->entries[i].nearness = 0;
    for (const struct guard *guard = focus->guards; guard < focus->guards + focus->guard_count;
         guard++)
        for (size_t i = 0; i < FOCUS_WITNESSES; i++) {
            uint32_t edge = coverage->focus_map->nodes[guard->node].witnesses[i];
            uint32_t owner =
                edge < coverage->counters.edge_limit ? coverage->edges[edge].top_rated : 0;
            if (owner && owner <= queue->count &&
                queue->entries[owner - 1].nearness < guard->nearness)
                queue->entries[owner - 1].nearness = guard->nearness;
        }
}

static float weight_at_guard(const struct entry *entry) {
    return entry->nearness * square_root(freshness(entry));
}

/* `cumulative` holds each entry's own weight, and they add up to `total`. Those that reach changed
 * code get a multiple of that, and so do those that come nearest to the rest of it. */
static void favour_change(struct queue *queue, const struct coverage *coverage, float total) {
    const float best_share = 4, lesser_share = 0.5F, guard_share = 3;
    float by_level[FOCUS_LINE + 1] = {0}, guards = 0;
    rate_nearness(queue, coverage);
    for (uint32_t i = 0; i < queue->count; i++) {
        by_level[queue->entries[i].level] += queue->cumulative[i];
        guards += weight_at_guard(&queue->entries[i]);
    }
    /* Once the changed lines are reached, the guards of the lines around them matter less. */
    float guard_part = queue->best_level == FOCUS_LINE && coverage->focus->guard_count
                           ? square_root(coverage->focus->guards[0].nearness)
                           : 1;
    float per_guard = guards > 0 ? guard_share * guard_part * total / guards : 0;
    for (uint32_t i = 0; i < queue->count; i++) {
        uint8_t level = queue->entries[i].level;
        float share = level == queue->best_level ? best_share : lesser_share;
        if (level && by_level[level] > 0)
            queue->cumulative[i] *= 1 + share * total / by_level[level];
        queue->cumulative[i] += per_guard * weight_at_guard(&queue->entries[i]);
    }
}

/* Steps, top-rated entries and all others each share a fixed part of the time. */
static void update_weights(struct queue *queue, const struct coverage *coverage) {
    rate_rarity(queue, coverage);
    float favoured = 0, others = 0, steps = 0;
    for (uint32_t i = 0; i < queue->count; i++) {
        struct entry *entry = &queue->entries[i];
        bool step = is_step(entry);
        if (step)
            entry->rarity = 0;
        queue->cumulative[i] = freshness(entry) * (entry->rarity > 0 ? square_root(entry->rarity)
                                                   : step ? 1 / (16 + (float)entry->record.size)
                                                          : 1);
        *(step ? &steps : entry->rarity > 0 ? &favoured : &others) += queue->cumulative[i];
    }
    float total = 0;
    for (uint32_t i = 0; i < queue->count; i++) {
        const struct entry *entry = &queue->entries[i];
        float share = is_step(entry) ? 2 / steps : entry->rarity > 0 ? 1 / favoured : 0.3F / others;
        queue->cumulative[i] *= share;
        total += queue->cumulative[i];
    }
    if (coverage->focus)
        favour_change(queue, coverage, total);
    for (uint32_t i = 1; i < queue->count; i++)
        queue->cumulative[i] += queue->cumulative[i - 1];
    queue->weighted = queue->count;
    queue->picks_until_update =
        (uint32_t)((queue->count * 4 + coverage->counters.edge_limit / 4) / UPDATE_WORK_PER_PICK);
}

static struct entry *pick_fresh(struct queue *queue) {
    for (; queue->fresh_count; queue->fresh_count--, queue->fresh_top--) {
        struct entry *entry = &queue->entries[queue->fresh[queue->fresh_top % QUEUE_FRESH_ENTRIES]];
        if (entry->spent < FRESH_BATCHES)
            return entry;
    }
    return NULL;
}

struct entry *queue_pick(struct queue *queue, const struct coverage *coverage, struct rng *rng) {
    struct entry *fresh = rng_one_in(rng, queue->best_level ? 5 : 2) ? pick_fresh(queue) : NULL;
    if (fresh)
        return fresh;
    if (queue->picks_until_update == 0 || queue->weighted == 0)
        update_weights(queue, coverage);
    else
        queue->picks_until_update--;
    float point =
        queue->cumulative[queue->weighted - 1] * (float)rng_below(rng, 1 << 24) / (1 << 24);
    uint32_t low = 0, high = queue->weighted - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (queue->cumulative[middle] > point)
            high = middle;
        else
            low = middle + 1;
    }
    return &queue->entries[low];
}

void queue_charge(struct entry *entry, uint64_t ticks, bool found) {
    entry->spent = (found ? entry->spent / 2 : entry->spent) + (float)ticks / BATCH_TICKS;
}
