/* A member of a crew, as its own processes see it. */
#ifndef FUZZGATE_ENGINE_WORKER_H
#define FUZZGATE_ENGINE_WORKER_H

#include "engine/mutator.h"
#include "engine/protocol.h"

enum { PATH_FILTER_BITS = 1 << 21, DEATH_KEYS = 1 << 10, MAX_UNCHECKED = HISTORY_RECORDS };

/* How often each distinct death was seen. */
struct deaths {
    uint32_t known;
    struct {
        uint64_t key, count;
    } table[DEATH_KEYS];
};

/* The executions since the last leak check that kept a block. */
struct unchecked {
    uint32_t count;
    uint64_t executions[MAX_UNCHECKED];
    uint64_t position; /* in the history, of the first */
};

/* What outlives the child, beside the tables that other modules take from the region. */
struct state {
    struct rng rng;
    uint32_t paths; /* bits set in `path_filter` */
    uint8_t started, tried_empty;
    volatile uint8_t recovered; /* this child has jumped out of a crash, and is not to be trusted */
    uint8_t retry;              /* the last input is to be run again, by a clean child */
    uint8_t has_baton;
    uint64_t turn_ticks, turn_limit;
    uint64_t import_ticks, handoff_ticks, own_ticks;
    uint64_t leak_check_ticks, all_ticks;
    struct unchecked unchecked;
    struct deaths caught, reported;
    uint8_t path_filter[PATH_FILTER_BITS / 8];
    uint8_t mine[POOL_SLOTS / 8]; /* the records that this member published */
};

struct worker {
    struct crew *crew;
    struct member *self;
    struct member_area *area;
    struct pool *pool;
    struct settings settings;
    uint32_t index, roles;

    struct state *state;
    struct coverage coverage;
    struct queue *queue;
    struct mutator *mutator;
    struct material material;
    struct solver *solver; /* NULL without ROLE_SOLVE */

    struct input input, trimmed, cut; /* the input being made; two for trimming */
    struct scan scan;                 /* of the last execution */
    uint64_t last_tick;
    uint64_t cost;  /* of the last execution with the work before it, in ticks */
    uint64_t ticks; /* the sum of those, in this child */
    uint32_t recoveries;
};

/* False if the shared memory is not there. */
bool worker_attach(struct worker *worker, uint32_t index);

/* Call once the harness is initialised, when all its modules are loaded. */
void worker_prepare(struct worker *worker);

void worker_notify(void);

/* Counts a death, and returns how often it has been seen. */
uint64_t deaths_count(struct deaths *deaths, uint64_t key);
bool deaths_contain(const struct deaths *deaths, uint64_t key);

/* The input of execution `number`, which is still in the history. */
struct span worker_history(const struct worker *worker, uint64_t number);

/* Where a probe was asked for that, notes the counters before they are cleared or lost. */
static inline void worker_mark_counters(const struct worker *worker) {
    if (worker->self->job.mark_counters)
        counters_mark(worker->area->results, sizeof worker->area->results);
}

static inline bool worker_uses(const struct worker *worker, enum mean mean) {
    return !(worker->settings.disabled_means & MEAN_BIT(mean));
}

/* A tick is between half a nanosecond and one. */
static inline uint64_t clock_ticks(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc() / 2;
#else
    return clock_ns();
#endif
}

#endif
