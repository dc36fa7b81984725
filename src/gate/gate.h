/* One run of the gate: what was asked, each target's part in it, and what came of that. */
#ifndef FUZZGATE_GATE_GATE_H
#define FUZZGATE_GATE_GATE_H

#include "catalog/change.h"
#include "coverage/gauge.h"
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
    uint64_t episodes, steps; /* of a model; its target's if 0 */
    bool include_held;
    size_t shard, shards;  /* from 1; 0 for all */
    unsigned engines;      /* override each target's */
    const char *base;      /* may be NULL */
    bool coverage;         /* measure it, even where nothing asks for it */
    const struct leg *leg; /* may be NULL */
    bool fail_fast, dry;
    bool for_fuzzing; /* builds what a run needs, whatever the mode */
};

/* Gets the receipt as it stands every `interval`, and after each new finding. */
struct observer {
    void (*building)(void *context, size_t done, size_t all);
    void (*fuzzing)(void *context, const json_t *receipt);
    double interval;
    void *context;
};

/* Works beside the fuzzers, and has its own part in the receipt and the verdict. */
struct aide {
    void (*tick)(void *context); /* never waits */
    /* Does one piece of work, and is false if there was none. */
    bool (*work)(void *context, double deadline);
    struct obstacle (*report)(void *context, json_t *receipt);
    void *context;
};

/* One engine's work on a target. */
struct effort {
    struct entrant *entrant;
    const struct driver *driver;
    void *fuzzer; /* NULL until its first turn */
    struct tally tally;
};

/* What the probe runs for a guest engine: the inputs that it starts from, and some that it keeps.
 */
struct review {
    bool due;               /* the guests wait for it */
    struct strings fit;     /* did not fault */
    struct strings waiting; /* kept since the last review */
    double next;
    struct tally tally;
};

struct entrant {
    const struct target *target;
    const char *absence; /* why it was not selected, or is held; NULL if it takes part */
    struct build build;
    struct dictionary dictionary;
    struct strings seeds;
    const char *corpus_folder;
    bool falls_back; /* to its property test */
    size_t effort_count;
    struct effort efforts[ENGINE_COUNT];
    struct review review;
    struct triage triage;
    struct tally tally; /* of all efforts */
    uint64_t pruned;
    json_t *timeline;         /* pairs of seconds and edges */
    const char *figures_path; /* where fuzzgate.h writes; NULL if the target does not use that */
    struct strings marks;     /* that must be reached */

    const char *selection; /* why the change selects it */
    struct gauge *gauge;   /* NULL if its coverage is not measured */
    json_t *coverage;      /* its summary, with how that stands to the baseline */
    struct build *on_base; /* NULL without a base */
    double slowdown;
};

struct gate {
    struct project *project;
    struct request request;
    struct observer observer;
    struct aide aide; /* may be empty */
    struct ledger ledger;
    struct inbox inbox;
    struct builder builder;
    const char *id, *folder;
    uint64_t seed_offset; /* tells it from other shards of the same target */
    struct entrant *items;
    size_t count, capacity;
    double began;   /* the command */
    double started; /* the box; 0 before */
    double build_seconds, ended;
    const char *skipped;  /* why the run is out of scope */
    const char *whole;    /* why a change selects every target */
    struct change change; /* its commit is NULL without a base */
    struct base base;
    json_t *baseline, *coverage;
    bool cut_short;  /* by --fail-fast */
    bool has_enough; /* the observer may set this, which ends the box now */
    double
        paused_until; /* the aide may set this: nothing is fuzzed, and the box grows by as much */
};

/* Ids start with their time, in so many bytes. */
enum { RUN_ID_TIME_BYTES = 15 };
const char *gate_new_id(struct arena *arena);

/* Whether it is built and may run. */
static inline bool entrant_is_fit(const struct entrant *entrant) {
    return !entrant->absence && !entrant->build.obstacle.reason;
}

static inline bool entrant_has(const struct entrant *entrant, const struct driver *driver) {
    for (size_t i = 0; i < entrant->effort_count; i++)
        if (entrant->efforts[i].driver == driver)
            return true;
    return false;
}

/* Selects the targets, and refuses what cannot work. It writes nothing in a dry run. */
MUST_USE bool gate_plan(struct gate *gate, struct project *project, struct request request,
                        struct observer observer, struct error *error);

MUST_USE bool gate_build(struct gate *gate, struct error *error);

/* Opens the state, builds, and starts the box. */
MUST_USE bool gate_ready(struct gate *gate, struct error *error);

/* Builds and runs. Once there is a `*receipt` it is the caller's, even if this fails. */
MUST_USE bool gate_run(struct gate *gate, json_t **receipt, struct error *error);

/* Stores the receipt as it stands, so that a run which is killed can be read. */
void gate_checkpoint(struct gate *gate);

void gate_close(struct gate *gate);

#endif
