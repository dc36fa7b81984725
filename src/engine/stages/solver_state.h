/* The state of the solver, which analyses the compares of kept inputs in the tracing build and
 * makes inputs that flip them. */
#pragma once

#include "engine/feedback/cmp_trace.h"
#include "engine/runtime/fuzzer.h"

enum { BACKLOG_ENTRIES = 1 << 12, VISIT_COUNTERS = 1 << 20, MAX_CHECKSUMS = 32, BUSY_BACKLOG = 8 };

/* How often a compare near changed code is worked on before it is put off. */
enum { FOCUS_EAGER_VISITS = 32 };

enum activity { ACTIVITY_REPLACE, ACTIVITY_SEARCH, ACTIVITY_FUZZ, ACTIVITY_COUNT };

/* Queue entries that wait for analysis: a stack that drops its oldest when full. */
struct backlog {
    uint32_t top, count;
    uint32_t entries[BACKLOG_ENTRIES];
};

/* A compare of a field of the input with a value that the target works out from the rest. */
struct checksum {
    uint16_t site;
    uint8_t stored_side; /* 0 if `a` is the field */
    uint8_t spelling, width;
    uint8_t operation;             /* of a sum that is compared with a constant */
    uint32_t from_start, from_end; /* where the field was last */
    uint32_t repairs;
    uint32_t failures; /* since a repair last worked */
};

/* It lives in the persistent region, so `solver_create` resets its pointers in each process. */
struct solver {
    struct backlog backlogs[ACTIVITY_FUZZ][2]; /* important entries, and the others */
    struct {
        double virtual_time, recent_ticks, recent_gain;
    } activities[ACTIVITY_COUNT];
    uint8_t restarted[TRACE_SITES / 8];
    uint32_t checksum_count, restarts;
    uint32_t marked_survey; /* the last one of the focus whose guards were marked */
    uint32_t next_crash;    /* where to look for the next crashing record in the pool */
    struct checksum checksums[MAX_CHECKSUMS];
    uint16_t visits[VISIT_COUNTERS];
    struct trace_memory memory;
    struct trace_log log;
    struct trace_log base_log; /* of `base` */
    struct input base;         /* the input that is being analysed */
    size_t edited;             /* where it first differs from its parent, or 0 */
    struct input candidate;
    float gain;        /* of the current step */
    uint64_t deadline; /* of the current analysis, in the fuzzer's ticks */
    bool base_crashes; /* `base` ends in a known crash */
    bool watching;     /* some sites are marked as watched */
};

struct solver *solver_create(struct fuzzer *fuzzer, struct region *region);

/* Adds the queue's newest entry to the backlogs. */
void solver_enqueue(struct fuzzer *fuzzer);

/* Analyses the important entries again, now that the checksum at `site` can be repaired. */
void solver_restart(struct fuzzer *fuzzer, uint16_t site);

/* Whether to work on `key` now: yes the first few times that it is met, then ever more rarely. */
bool solver_is_due(struct solver *solver, uint64_t key, uint16_t eager_visits);

/* The same, with extra tries for an operand that is new for `key`: the earlier ones may not have
 * come from the input at all. */
bool solver_is_due_for(struct solver *solver, uint64_t key, uint16_t eager_visits,
                       uint64_t operand);

/* Shares a token with the mutators of all builds, if the harness has a custom mutator. The solver
 * then makes no inputs, so this is the only way for an operand to get into one. */
void solver_share_word(struct fuzzer *fuzzer, struct span word);

static inline bool solver_is_focus(const struct solver *solver, const struct compare *compare) {
    return solver->memory.sites[compare->site].flags & SITE_FOCUS;
}

/* True while many important entries wait for analysis. The expensive feedback is then off. */
static inline bool solver_is_busy(const struct fuzzer *fuzzer) {
    return fuzzer->roles == ROLE_SOLVE &&
           fuzzer->solver->backlogs[ACTIVITY_REPLACE][0].count > BUSY_BACKLOG;
}

static inline bool solver_is_late(const struct fuzzer *fuzzer) {
    return fuzzer->ticks > fuzzer->solver->deadline;
}

/* Whether an entry is slow even for this target. */
bool solver_is_slow(const struct queue *queue, const struct entry *entry);

/* The cost of a quick input, which tells a slow target from a slow input. */
uint64_t typical_ticks(const struct queue *queue);
