/* The work of the tracing build: it studies the compares of kept inputs, and makes inputs that
 * turn them the other way. */
#ifndef FUZZGATE_ENGINE_SOLVER_H
#define FUZZGATE_ENGINE_SOLVER_H

#include "engine/trace.h"
#include "engine/worker.h"

enum { BACKLOG_ENTRIES = 1 << 12, VISIT_COUNTERS = 1 << 20, MAX_CHECKSUMS = 32 };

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
    uint32_t from_start, from_end; /* where the field was last */
    uint32_t failures;             /* since a repair last worked */
};

/* It lives in the member's region, so its pointers are set again by each keeper. */
struct solver {
    struct backlog backlogs[ACTIVITY_FUZZ][2]; /* notable entries, and the others */
    struct {
        double virtual_time, recent_ticks, recent_gain;
    } activities[ACTIVITY_COUNT];
    uint32_t checksum_count;
    struct checksum checksums[MAX_CHECKSUMS];
    uint16_t visits[VISIT_COUNTERS];
    struct trace_memory memory;
    struct trace_log log;
    struct trace_log base_log; /* of `base` */
    struct input base;         /* the input that is being studied */
    struct input candidate;
    float gain;    /* of the present step */
    bool watching; /* some sites are marked as watched */
};

struct solver *solver_create(struct worker *worker, struct region *region);

/* Notes a new queue entry. */
void solver_enlist(struct solver *solver, uint32_t entry, enum record_kind kind);

/* Does one short piece of whichever activity has earned it. */
void solver_step(struct worker *worker);

/* Whether to work on `key` now: yes the first few times that it is met, then ever more rarely. */
bool solver_is_due(struct solver *solver, uint64_t key, uint16_t eager_visits);

/* Runs the solver's candidate, with its checksums repaired, and keeps it if it is novel. The log
 * is then that of the last execution, which is another input's if something was kept. */
float solver_try(struct worker *worker, uint32_t means);

/* Runs `base`, and fills `base_log`. */
bool solver_trace_base(struct worker *worker);

/* replace.c: puts the other operand where the input holds one. */
void replace_operands(struct worker *worker);

/* influence.c: finds out which bytes each open compare depends on, and searches those. */
void search_compares(struct worker *worker);

#endif
