/* The state of one worker build, as its fork server and child see it. */
#pragma once

#include "engine/mutators/mutator.h"
#include "engine/protocol.h"

enum {
    PATH_FILTER_BITS = 1 << 21,
    CRASH_KEYS = 1 << 14,
    MAX_UNCHECKED = HISTORY_RECORDS,
    MAX_CRASHING_RECORDS = 1 << 16,
};

/* How often each distinct crash was seen. */
struct crash_table {
    uint32_t known;
    struct {
        uint64_t key, count;
    } table[CRASH_KEYS];
};

/* The executions since the last leak check that did not free all their blocks. */
struct unchecked {
    uint32_t count;
    uint64_t executions[MAX_UNCHECKED];
    uint64_t position; /* in the history, of the first */
    bool required;     /* a leak in one of them must be reported */
};

/* The pool's records that crashed a sanitized child. They are rerun once it keeps going past
 * reports, to find later defects and to enter its queue. */
struct crashing_records {
    uint32_t count;
    struct crashing_record {
        uint32_t index, runs;
    } items[MAX_CRASHING_RECORDS];
};

/* State that outlives the child. Other modules take their own tables from the same region. */
struct persistent_state {
    struct rng rng;
    uint32_t paths; /* bits set in `path_filter` */
    uint32_t modules_taken;
    uint32_t next_redundant; /* where the trace build goes on with what it passed over */
    uint8_t started;
    volatile uint8_t in_setup;  /* the child runs the harness's setup itself, and is not done */
    volatile uint8_t recovered; /* this child has recovered from a crash, so it may be corrupt */
    uint8_t retry;              /* the last input is to be run again, by a clean child */
    uint8_t replaced;           /* the child exited only to be replaced by a clean one */
    uint8_t wanted;             /* the last input's crash is reported even if its stack is known */
    uint8_t log_is_behind;      /* the input went past a memory error before it logged anything */
    uint8_t importing;          /* the kind of the record that is running, or 0 */
    volatile uint8_t leak_check_due, purge_due; /* set by the fork server as the child grows */
    uint8_t scans_for_leaks;                    /* leak_scan replaces LeakSanitizer */
    uint8_t in_time_slice;
    struct crashing_record import; /* while `importing` */
    uint64_t forced_report_ns;     /* spent on reporting crashes with known stacks */
    uint64_t slow_ns;              /* spent on slow mutants and on hangs */
    uint64_t waited_ns;            /* for triage, in this time slice */
    uint64_t lost_since_ns;        /* when the last child began to crash */
    /* The fork server is sampling this execution's stack, to end it for that `enum cause`. */
    volatile uint64_t sampled_execution, sampled_cause;
    uint64_t slice_ticks, slice_limit;
    uint64_t import_ticks, handoff_ticks, own_ticks, shrink_ticks;
    uint64_t leak_check_ticks, all_ticks;
    struct unchecked unchecked, orphaned; /* the latter, of children that have ended */
    struct crashing_records crashing_records;
    struct crash_table caught,
        reported; /* keyed by the child from a stack; by the fork server from a log */
    uint8_t path_filter[PATH_FILTER_BITS / 8];
    uint8_t published[POOL_SLOTS / 8]; /* the records that this build added */
};

struct fuzzer {
    struct worker_memory *shared;
    struct server_state *build;
    struct server_area *area;
    struct pool *pool;
    struct settings settings;
    uint32_t index, roles;

    struct persistent_state *state;
    struct coverage coverage;
    struct queue *queue;
    struct mutator *mutator;
    struct mutation_sources sources;
    struct solver *solver; /* NULL without ROLE_SOLVE */

    struct input input, trimmed, cut; /* the current mutant; two buffers for trimming */
    struct scan scan;                 /* of the last execution */
    struct span running;              /* the input of the current or last execution */
    struct entry *watched;            /* its parent, if it may be given up on */
    uint64_t last_tick;
    uint64_t cost;  /* of the last execution with the work before it, in ticks */
    uint64_t ticks; /* the sum of those, in this child */
    uint32_t recoveries;
    bool may_recover; /* it recovers from crashes that were reported before */
};

/* For hooks and signal handlers, which take no context. NULL until `fuzzer_attach`. */
extern struct fuzzer *this_fuzzer;

/* False if the shared memory is not there. */
bool fuzzer_attach(struct fuzzer *fuzzer, uint32_t index);

/* Call once the harness is initialised. Returns the unused
 * rest of the persistent memory. */
struct region fuzzer_prepare(struct fuzzer *fuzzer);

/* Counts the edges of the modules that were loaded since the last call, and takes their strings. */
void fuzzer_take_modules(struct fuzzer *fuzzer);

void fuzzer_notify(void);

/* Adds `bytes` to the pool as `record->kind`, and fills in `record`. False if the pool is full. */
bool fuzzer_publish(struct fuzzer *fuzzer, struct span bytes, struct record *record);

/* The input of execution `number`, which is still in the history. */
struct span fuzzer_history(const struct fuzzer *fuzzer, uint64_t number);

/* If a probe asked for it, records the counters before they are cleared or lost. */
static inline void fuzzer_mark_counters(const struct fuzzer *fuzzer) {
    if (fuzzer->build->job.mark_counters)
        counters_mark(&fuzzer->coverage.counters, fuzzer->area->results,
                      sizeof fuzzer->area->results);
}

/* Call when an input ends the child. */
static inline void fuzzer_mark_last_input(const struct fuzzer *fuzzer) {
    fuzzer_mark_counters(fuzzer);
    if (fuzzer->build->executions > fuzzer->build->child_start)
        counters_mark(&fuzzer->coverage.counters, fuzzer->area->reached,
                      sizeof fuzzer->area->reached);
}

static inline bool fuzzer_uses(const struct fuzzer *fuzzer, enum mean mean) {
    return !(fuzzer->settings.disabled_means & MEAN_BIT(mean));
}

/* The total length of the time slices of this build. */
static inline uint64_t fuzzer_used_ns(const struct fuzzer *fuzzer) {
    const struct server_state *build = fuzzer->build;
    return build->nanoseconds + (build->turn_started_ns ? clock_ns() - build->turn_started_ns : 0);
}

/* A tick is between half a nanosecond and one. */
static inline uint64_t clock_ticks(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc() / 2;
#else
    return clock_ns();
#endif
}
