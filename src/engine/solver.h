/* The work of the tracing build: it studies the compares of kept inputs, and makes inputs that
 * turn them the other way. */
#ifndef FUZZGATE_ENGINE_SOLVER_H
#define FUZZGATE_ENGINE_SOLVER_H

#include "engine/trace.h"
#include "engine/worker.h"

enum { BACKLOG_ENTRIES = 1 << 12, VISIT_COUNTERS = 1 << 20, MAX_CHECKSUMS = 32, BUSY_BACKLOG = 8 };

enum activity { ACTIVITY_REPLACE, ACTIVITY_SEARCH, ACTIVITY_FUZZ, ACTIVITY_COUNT };

/* Queue entries that wait to be studied: a stack that forgets its oldest. */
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

/* It lives in the member's region, so its pointers are set again by each keeper. */
struct solver {
    struct backlog backlogs[ACTIVITY_FUZZ][2]; /* notable entries, and the others */
    struct {
        double virtual_time, recent_ticks, recent_gain;
    } activities[ACTIVITY_COUNT];
    uint8_t started_over[TRACE_SITES / 8];
    uint32_t checksum_count, fresh_starts;
    uint32_t next_suspect; /* where in the pool to look for one */
    struct checksum checksums[MAX_CHECKSUMS];
    uint16_t visits[VISIT_COUNTERS];
    struct trace_memory memory;
    struct trace_log log;
    struct trace_log base_log; /* of `base` */
    struct input base;         /* the input that is being studied */
    struct input candidate;
    float gain;        /* of the present step */
    uint64_t deadline; /* of the present study, in the worker's ticks */
    bool of_death;     /* the present study is of an input that dies in a known place */
    bool watching;     /* some sites are marked as watched */
};

struct solver *solver_create(struct worker *worker, struct region *region);

/* Notes the queue's newest entry. */
void solver_enlist(struct worker *worker);

/* What failed before the checksum at `site` was known may work now. */
void solver_start_over(struct worker *worker, uint16_t site);

/* Does one short piece of whichever activity has earned it. */
void solver_step(struct worker *worker);

/* Whether to work on `key` now: yes the first few times that it is met, then ever more rarely. */
bool solver_is_due(struct solver *solver, uint64_t key, uint16_t eager_visits);

/* The same, with more tries where the operand is one that `key` has not had: the earlier ones may
 * not have come from the input at all. */
bool solver_is_due_for(struct solver *solver, uint64_t key, uint16_t eager_visits,
                       uint64_t operand);

/* Gives a word to the mutators of all members, if the harness has a mutator of its own: the solver
 * may then make no inputs, so this is the one way from a compare into an input. */
void solver_harvest(struct worker *worker, struct span word);

/* Runs the solver's candidate, with its checksums repaired, and keeps it if it is novel. The log
 * is then that of the last execution, which is another input's if something was kept. */
float solver_try(struct worker *worker, uint32_t means);

/* While inputs with new edges wait for their first study, the dearer feedback is off. */
static inline bool solver_is_busy(const struct worker *worker) {
    return worker->roles == ROLE_SOLVE &&
           worker->solver->backlogs[ACTIVITY_REPLACE][0].count > BUSY_BACKLOG;
}

static inline bool solver_is_late(const struct worker *worker) {
    return worker->ticks > worker->solver->deadline;
}

/* Runs `base`, and fills `base_log`. */
bool solver_trace_base(struct worker *worker);

/* Whether an entry is slow even for this target. */
bool solver_is_slow(const struct queue *queue, const struct entry *entry);

/* lengthen.c: these two make a longer form of `bytes` the base, and trace it. The first pads it.
 * The second puts one more record inside the lengths that end with it, if it has such. */
bool trace_padded(struct worker *worker, struct span bytes);
bool trace_extended(struct worker *worker, struct span bytes);
/* Tries `bytes` with other kept inputs behind it. */
void join_with_others(struct worker *worker, struct span bytes);

/* replace.c: puts the other operand where the input holds one. */
void replace_operands(struct worker *worker);

/* limits.c: raises all of the base's fields to the limits that the target checks them against. */
void reach_limits(struct worker *worker);

/* keywords.c: `compare` wants `first` in the place of the base's byte `at`. */
void follow_keyword(struct worker *worker, const struct compare *compare, size_t at, uint8_t first);

/* influence.c: finds out which bytes each open compare depends on, and searches those. */
void search_compares(struct worker *worker);

#endif
