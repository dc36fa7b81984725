/* The corpus of one worker build, and the scheduler that picks the next input to mutate. */
#pragma once

#include "engine/feedback/coverage.h"
#include "engine/pool.h"

enum {
    QUEUE_MAX_ENTRIES = 1 << 18,
    QUEUE_FRESH_ENTRIES = 1 << 10,
    BATCH_TICKS = 150000, /* how long one parent is mutated before the next is chosen */
};

struct entry {
    struct record record;
    uint32_t ticks; /* of one execution */
    float spent;    /* batches spent on it, halved at each find */
    float rarity;
    float nearness;  /* to changed code that no input has reached */
    uint32_t edited; /* where it first differs from its parent; 0 if that is not known */
    bool is_shrunk;  /* no smaller copy is to be had */
    uint8_t level;   /* the `enum focus_level` of the changed code that it reaches */
};

struct queue {
    uint32_t count, weighted; /* `weighted` entries have a place in `cumulative` */
    uint32_t picks_until_update;
    enum focus_level best_level;
    uint32_t fresh_top, fresh_count; /* a stack that drops its oldest when full */
    uint32_t fresh[QUEUE_FRESH_ENTRIES];
    struct entry entries[QUEUE_MAX_ENTRIES];
    float cumulative[QUEUE_MAX_ENTRIES];
};

/* False when the queue is full. */
bool queue_add(struct queue *queue, struct entry entry);

/* Favours entries that are new, or the cheapest way to a rare edge. The queue is not empty. */
struct entry *queue_pick(struct queue *queue, const struct coverage *coverage, struct rng *rng);

void queue_charge(struct entry *entry, uint64_t ticks, bool found);

static inline struct span record_span(const struct pool *pool, struct record record) {
    return (struct span){pool->data + record.offset, record.size};
}
