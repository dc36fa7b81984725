/* The data of one run of the gate: what was asked, and the state that all targets share. */
#pragma once

#include "config/change.h"
#include "core/receipt.h"
#include "gate/target_run.h"
#include "gate/weakening.h"
#include "triage/base.h"

enum mode { MODE_RUN, MODE_REPLAY };

/* A run that is one part of a campaign. It stores no receipt of its own. */
struct leg {
    const char *folder; /* for its logs and its inbox */
    const char *commit; /* of the code that was copied; may be NULL */
    bool dirty;
    struct retention retention; /* where a target has no such limit */
};

struct request {
    enum mode mode;
    struct strings names;
    double box, build_limit; /* the configuration's if 0 */
    size_t jobs;             /* the usable cores if 0 */
    uint64_t seed, runs;
    bool has_seed;            /* the user gave it */
    uint64_t episodes, steps; /* of a model; its target's if 0 */
    bool include_held;
    size_t shard, shards;  /* from 1; 0 for all */
    unsigned engines;      /* override each target's */
    const char *base;      /* may be NULL */
    bool coverage;         /* measure it, even where nothing asks for it */
    const struct leg *leg; /* may be NULL */
    bool fail_fast, dry;
    bool on_trial;    /* its targets are drafts, so the project's baseline does not apply */
    bool for_fuzzing; /* builds what a run needs, whatever the mode */
};

/* Gets the receipt as it stands every `interval`, and after each new finding. */
struct observer {
    void (*building)(void *context, size_t done, size_t all);
    void (*fuzzing)(void *context, const struct receipt *receipt);
    double interval;
    void *context;
};

/* Works beside the fuzzers, and has its own part in the receipt and the verdict. */
struct audit_hook {
    void (*tick)(void *context); /* never waits */
    /* Does one piece of work, and is false if there was none. */
    bool (*work)(void *context, double deadline);
    struct blocker (*report)(void *context, struct arena *arena, struct receipt *receipt);
    void *context;
};

struct gate {
    struct project *project;
    struct request request;
    struct observer observer;
    struct audit_hook audit_hook; /* may be empty */
    struct finding_store finding_store;
    struct inbox inbox;
    struct builder builder;
    const char *id, *folder;
    uint64_t seed_offset; /* tells it from other shards of the same target */
    struct target_run *items;
    size_t count, capacity;
    double began;   /* the command */
    double started; /* the box; 0 before */
    double build_seconds, ended;
    size_t fit_count;     /* of the targets that are built and may run, once the box starts */
    const char *skipped;  /* why the run is out of scope */
    const char *whole;    /* why a change selects every target */
    struct change change; /* its commit is NULL without a base */
    struct base base;
    struct weakenings weakenings;
    struct blocker stray_seeds;
    struct baseline baseline;
    struct coverage_summary *coverage; /* NULL if nothing was measured */
    bool cut_short;                    /* by --fail-fast */
    bool has_enough;                   /* the observer may set this, which ends the box now */
    double paused_until; /* set by the audit hook; the box grows by the length of the pause */
};

/* Declares `run`, which points to each target of the gate that is built and may run. */
#define FOR_EACH_FIT(run, gate)                                                                    \
    FOR_EACH(run, *(gate))                                                                         \
        if (target_run_is_fit(run))

/* A run's id starts with its time, in this many bytes. */
enum { RUN_ID_TIME_BYTES = 15 };
