/* A target's inputs in shared memory: an append-only list that every worker reads and extends.
 * It takes no lock, so a writer may die at any point. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    POOL_SLOTS = 1 << 21,
    POOL_DATA_BYTES = 1 << 30,
    INPUT_MAX_BYTES = 1 << 24,
    STUDIED_BITS = 1 << 18,
};

enum record_kind {
    RECORD_SEED = 1, /* committed by the user */
    RECORD_CORPUS,   /* from an earlier run */
    RECORD_EDGE,     /* took a new edge */
    RECORD_COUNT,    /* took a known edge a new number of times */
    RECORD_GOAL,     /* made a compare equal for the first time */
    RECORD_MATCH,    /* matched more of a keyword or a sequence, or first moved an operand */
    RECORD_STEP,     /* came closer in a compare, or showed a new value */
    RECORD_SUSPECT,  /* a known crash by a new path; run and analysed, never queued */
    RECORD_DICTIONARY,
    RECORD_WORD, /* an operand of a compare */
};

struct record {
    uint32_t offset, size;
    enum record_kind kind;
};

struct pool {
    uint32_t guard;         /* see `worker_memory_is_intact` */
    _Atomic uint32_t count; /* may lag behind the slots that are filled */
    _Atomic uint64_t used_bytes;
    /* A bit for the hash of each input that the solver has studied, in this run or an earlier one.
     * It only orders the solver's work, so a wrong bit does no harm. */
    uint8_t studied[STUDIED_BITS / 8];
    _Alignas(4096) _Atomic uint64_t slots[POOL_SLOTS];
    uint8_t gap[1 << 16]; /* the largest page, so that none holds both slots and data */
    uint8_t data[POOL_DATA_BYTES];
};

/* False if slot `index` is empty or corrupt. */
static inline bool pool_get(struct pool *pool, uint32_t index, struct record *record) {
    uint64_t slot = index < POOL_SLOTS ? atomic_load(&pool->slots[index]) : 0;
    record->kind = (enum record_kind)(slot >> 56);
    record->size = (uint32_t)(slot >> 31) & 0x1ffffff;
    record->offset = (uint32_t)slot & 0x7fffffff;
    return slot != 0 && record->size <= INPUT_MAX_BYTES &&
           (uint64_t)record->offset + record->size <= POOL_DATA_BYTES;
}

/* Sets `record->offset` to room for `record->size` bytes. False when the pool is full. */
static inline bool pool_reserve(struct pool *pool, struct record *record) {
    uint64_t offset = atomic_fetch_add(&pool->used_bytes, record->size);
    record->offset = (uint32_t)offset;
    return offset + record->size <= POOL_DATA_BYTES;
}

/* Makes a record visible once its bytes are written. Returns its index, or POOL_SLOTS. */
static inline uint32_t pool_publish(struct pool *pool, struct record record) {
    uint64_t slot = (uint64_t)record.kind << 56 | (uint64_t)record.size << 31 | record.offset;
    for (uint32_t index = atomic_load(&pool->count); index < POOL_SLOTS; index++) {
        uint64_t empty = 0;
        if (atomic_compare_exchange_strong(&pool->slots[index], &empty, slot)) {
            atomic_store(&pool->count, index + 1);
            return index;
        }
    }
    return POOL_SLOTS;
}
