#include "engine/queue.h"

enum {
    FRESH_BATCHES = 4, /* what a new entry gets before it has to compete */
    FOCUS_WEIGHT = 16,
    WEIGHING_PER_PICK = 96, /* entries and edges; keeps weighing near 1% of the time */
};

bool queue_add(struct queue *queue, struct record record, uint64_t ticks, bool focused) {
    if (queue->count == QUEUE_MAX_ENTRIES)
        return false;
    queue->entries[queue->count] =
        (struct entry){record, (uint32_t)smaller(ticks, UINT32_MAX), 0, 0, focused};
    if (record.kind != RECORD_COUNT && record.kind != RECORD_CORPUS) {
        queue->fresh[++queue->fresh_top % QUEUE_FRESH_ENTRIES] = queue->count;
        queue->fresh_count += queue->fresh_count < QUEUE_FRESH_ENTRIES;
    }
    queue->count++;
    return true;
}

/* Near enough for a weight, and it needs no libm. */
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
        if (coverage->seen[i] && edge->owner && edge->owner <= queue->count)
            queue->entries[edge->owner - 1].rarity += 1 / (4 + (float)edge->samples);
    }
}

static bool is_step(const struct entry *entry) {
    return entry->record.kind == RECORD_MATCH || entry->record.kind == RECORD_STEP;
}

static float freshness(const struct entry *entry) {
    float slowness = entry->ticks > BATCH_TICKS ? (float)entry->ticks / BATCH_TICKS : 1;
    float age = 1 + entry->spent / FRESH_BATCHES;
    return (entry->focused ? FOCUS_WEIGHT : 1.0F) /
           (slowness * (entry->rarity > 0 ? square_root(age) : age));
}

/* The owners of edges share one part of the time, and all other entries the rest. */
static void weigh(struct queue *queue, const struct coverage *coverage) {
    rate_rarity(queue, coverage);
    float owners = 0, others = 0, steps = 0;
    for (uint32_t i = 0; i < queue->count; i++) {
        struct entry *entry = &queue->entries[i];
        bool step = is_step(entry);
        if (step)
            entry->rarity = 0;
        queue->cumulative[i] = freshness(entry) * (entry->rarity > 0 ? square_root(entry->rarity)
                                                   : step ? 1 / (16 + (float)entry->record.size)
                                                          : 1);
        *(step ? &steps : entry->rarity > 0 ? &owners : &others) += queue->cumulative[i];
    }
    float total = 0;
    for (uint32_t i = 0; i < queue->count; i++) {
        const struct entry *entry = &queue->entries[i];
        float share = is_step(entry) ? 2 / steps : entry->rarity > 0 ? 1 / owners : 0.3F / others;
        total += queue->cumulative[i] * share;
        queue->cumulative[i] = total;
    }
    queue->weighed = queue->count;
    queue->picks_until_weighing =
        (uint32_t)((queue->count * 4 + coverage->counters.edge_limit / 4) / WEIGHING_PER_PICK);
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
    struct entry *fresh = rng_one_in(rng, 2) ? pick_fresh(queue) : NULL;
    if (fresh)
        return fresh;
    if (queue->picks_until_weighing == 0 || queue->weighed == 0)
        weigh(queue, coverage);
    else
        queue->picks_until_weighing--;
    float point =
        queue->cumulative[queue->weighed - 1] * (float)rng_below(rng, 1 << 24) / (1 << 24);
    uint32_t low = 0, high = queue->weighed - 1;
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
