/* One target's part in a run: its build, its engines, its triage, and what they came to. */
#pragma once

#include "core/target_receipt.h"
#include "coverage/coverage_run.h"
#include "gate/budget.h"
#include "triage/triage.h"

/* One engine's work on a target. */
struct engine_run {
    struct target_run *run;
    const struct driver *driver;
    void *fuzzer; /* NULL until its first turn */
    struct stats stats;
    struct demand *demand; /* its entry in the supervisor's budget */
};

/* What the probe runs for an external engine: its first inputs, and some that it keeps. */
struct review {
    bool due;               /* the external engines wait for it */
    struct strings fit;     /* did not fault */
    struct strings waiting; /* kept since the last review */
    double next;
    struct stats stats;
};

struct target_run {
    const struct target *target;
    const char *absence; /* why it was not selected, or is held; NULL if it takes part */
    bool in_other_shard;
    struct build build;
    struct dictionary dictionary;
    struct strings seeds;
    const char *corpus_folder;
    bool falls_back; /* to its property test */
    struct {
        struct engine_run *items;
        size_t count, capacity;
    } engines;
    struct review review;
    struct triage triage;
    struct stats stats; /* of all engine runs */
    /* Each says why the target lacks that proof, and has no reason otherwise. */
    struct blocker wrong_code, unseen_code, unrun_seeds;
    struct code_facts *code; /* what gate/code.c has found out about its builds; may be NULL */
    uint64_t pruned;
    struct blocker unpruned; /* why `retention` has left files that should go */
    struct timeline timeline;
    const char *metrics_path; /* where fuzzgate.h writes; NULL if the target does not use that */
    struct strings marks;     /* that must be reached */

    const char *selection;             /* why the change selects it */
    struct coverage_run *coverage_run; /* NULL if its coverage is not measured */
    struct target_coverage *coverage;  /* its summary, with how that stands to the baseline */
    struct build *on_base;             /* NULL without a base */
    double slowdown;
};

/* Whether it is built and may run. */
static inline bool target_run_is_fit(const struct target_run *run) {
    return !run->absence && !run->build.blocker.reason;
}

/* Whether it is optional, and this machine lacks what it needs. */
static inline bool target_run_is_excused(const struct target_run *run) {
    return run->target->posture == POSTURE_OPTIONAL && run->build.blocker.of_machine;
}

/* NULL if the target does not run with that engine. */
static inline const struct engine_run *target_run_engine(const struct target_run *run,
                                                         const struct driver *driver) {
    FOR_EACH(engine, run->engines)
        if (engine->driver == driver)
            return engine;
    return NULL;
}
