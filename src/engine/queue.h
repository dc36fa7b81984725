/* The inputs that a member mutates, and the choice of the next one. */
#ifndef FUZZGATE_ENGINE_QUEUE_H
#define FUZZGATE_ENGINE_QUEUE_H

#include "engine/coverage.h"
#include "engine/pool.h"

enum {
    QUEUE_MAX_ENTRIES = 1 << 18,
    QUEUE_FRESH_ENTRIES = 1 << 10,
    BATCH_TICKS = 150000, /* how long one parent is mutated before the next is chosen */
};

struct entry {
    struct record record;
    uint32_t ticks; /* of one execution */
    float spent;    /* batches of time since it last gave a find */
    float rarity;
    bool focused; /* it reaches a changed function */
};

struct queue {
    uint32_t count, weighed; /* `weighed` entries have a place in `cumulative` */
    uint32_t picks_until_weighing;
    uint32_t fresh_top, fresh_count; /* a stack that forgets its oldest */
    uint32_t fresh[QUEUE_FRESH_ENTRIES];
    struct entry entries[QUEUE_MAX_ENTRIES];
    float cumulative[QUEUE_MAX_ENTRIES];
};

/* False when the queue is full. */
bool queue_add(struct queue *queue, struct record record, uint64_t ticks, bool focused);

/* Favours entries that are new, or the cheapest way to a rare edge. The queue is not empty. */
struct entry *queue_pick(struct queue *queue, const struct coverage *coverage, struct rng *rng);

void queue_charge(struct entry *entry, uint64_t ticks, bool found);

static inline struct span entry_bytes(const struct pool *pool, const struct entry *entry) {
    return (struct span){pool->data + entry->record.offset, entry->record.size};
}

#endif
