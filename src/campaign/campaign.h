/* A long run that belongs to no terminal. Its state is in plain files in its folder:
 *
 *     campaign.json          what was asked for
 *     tree/                  its copy of the project
 *     stop, enough           why it was stopped; why it may end early
 *     workers/N/worker.json  the worker's process, how it ended, and the receipt of its past legs
 *     workers/N/leg.json     the receipt of its present leg, as it stands
 *
 * A worker fuzzes in legs. Each is a gate run in a new process, so nothing builds up. */
#pragma once

#include "corpus/remote.h"
#include "gate/gate.h"

enum campaign_place { PLACE_LOCAL, PLACE_SLURM };

/* Ends in NULL. */
extern const char *const campaign_place_names[];

/* campaign.json. A text that it lacks is NULL. */
struct campaign_plan {
    const char *id, *started;
    double clock;     /* orders the campaigns that started in the same second */
    const char *mark; /* see `campaign_mark` */
    const char *commit, *folder;
    bool dirty;
    const char *root, *state, *compiler, *config; /* the project's */
    struct strings prefix;                        /* of the commands that reports show */
    const char *tree;                             /* the root of its copy, within its folder */

    enum campaign_place on;
    uint64_t workers, jobs, seed;
    double time, build_time, until_flat;
    const char *engine, *on_finding;
    bool fail_fast;
    uint64_t min_free, max_size, max_count;
    struct strings targets;
    double least_leg, timeout; /* the second is the longest of any target */
};

struct campaign {
    struct arena *arena;
    const char *id, *folder; /* absolute */
    struct campaign_plan plan;
};

/* `plan` has what only a campaign's flags can say; a limit of 0 gets its default. The rest comes
 * from the gate, which has been planned. */
MUST_USE bool campaign_create(struct campaign *campaign, struct campaign_plan plan,
                              const struct gate *gate, struct error *error);
MUST_USE bool campaign_open(struct campaign *campaign, struct arena *arena, const char *folder,
                            struct error *error);
/* The one whose id starts with `prefix`; the last if that is NULL. */
MUST_USE bool campaign_find(struct campaign *campaign, struct project *project, const char *prefix,
                            struct error *error);
/* Their folders, oldest first. */
MUST_USE bool campaign_list(struct project *project, struct strings *folders, struct error *error);
/* Writes campaign.json. */
MUST_USE bool campaign_save(const struct campaign *campaign, struct error *error);

const char *campaign_path(const struct campaign *campaign, const char *name);
/* Workers count from 1. */
const char *worker_path(const struct campaign *campaign, size_t worker, const char *name);
/* What the file `stop` or `enough` says; NULL if it is not there. */
const char *campaign_note(const struct campaign *campaign, const char *name);
void campaign_put_note(const struct campaign *campaign, const char *name, const char *text);
/* NAME=value, in the environment of all its processes. */
const char *campaign_mark(const struct campaign *campaign);
/* fuzzgate in the campaign's copy of the project, for `verb` on that state and cache. */
struct strings campaign_command(const struct campaign *campaign, const char *verb,
                                const char *state, const char *cache);

/* worker.json */
struct worker_record {
    enum campaign_state state;
    const char *host, *last_leg; /* may be NULL */
    uint64_t legs;
    struct receipt *receipt; /* of all its legs; NULL before the first */
};

/* With the present leg joined to its receipt, unless `config` is NULL. */
struct worker_record worker_read(const struct campaign *campaign, size_t worker,
                                 const struct config *config);
MUST_USE bool worker_save(const struct campaign *campaign, size_t worker,
                          const struct worker_record *record, struct error *error);

static inline double worker_seconds(const struct worker_record *record) {
    return record->receipt ? record->receipt->seconds.used : 0;
}

static inline struct findings worker_findings(const struct worker_record *record) {
    return record->receipt ? record->receipt->findings : (struct findings){0};
}

/* The folder through which Slurm workers share their inputs. Transfers end after `seconds`. */
struct remote campaign_exchange(const struct campaign *campaign, double seconds);
