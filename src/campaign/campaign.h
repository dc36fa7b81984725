/* A long run that belongs to no terminal. All that is known of it lies in plain files in its
 * folder:
 *
 *     campaign.json          what was asked for
 *     tree/                  its copy of the project
 *     stop, enough           why it was stopped; why it may end early
 *     workers/N/worker.json  the worker's process, how it ended, and the receipt of its past legs
 *     workers/N/leg.json     the receipt of its present leg, as it stands
 *
 * A worker fuzzes in legs. Each is a gate run in a new process, so nothing builds up. */
#ifndef FUZZGATE_CAMPAIGN_CAMPAIGN_H
#define FUZZGATE_CAMPAIGN_CAMPAIGN_H

#include "gate/gate.h"

struct campaign {
    struct arena *arena;
    const char *id, *folder; /* absolute */
    json_t *plan;
    size_t workers;
    bool on_slurm;
};

struct campaign_wishes {
    struct request request;
    double until_flat;
    uint64_t workers, min_free; /* no workers: on this machine */
    struct retention retention;
    const char *on_finding;
};

/* record.c */
MUST_USE bool campaign_create(struct campaign *campaign, const struct gate *gate,
                              const struct campaign_wishes *wishes, struct error *error);
MUST_USE bool campaign_open(struct campaign *campaign, struct arena *arena, const char *folder,
                            struct error *error);
/* The one whose id starts with `prefix`; the last if that is NULL. */
MUST_USE bool campaign_find(struct campaign *campaign, struct project *project, const char *prefix,
                            struct error *error);
/* Their folders, oldest first. */
MUST_USE bool campaign_list(struct project *project, struct strings *folders, struct error *error);
void campaign_close(struct campaign *campaign);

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

/* New: worker.json, with the present leg joined to its `receipt`. */
json_t *worker_read(const struct campaign *campaign, size_t worker, const struct config *config);

/* control.c. The states are running, finished, stopped and died. */
const char *campaign_state(const struct campaign *campaign);
/* New: the receipt of all its work so far, with `id`, `state` and `workers`. One that has ended is
 * put on record in the project's state, if it is not yet. */
json_t *campaign_status(const struct campaign *campaign, struct project *project,
                        const char *state);
MUST_USE bool campaign_launch(const struct campaign *campaign, struct error *error);
MUST_USE bool campaign_stop(const struct campaign *campaign, struct error *error);

/* snapshot.c: copies the project under `folder`, and says where its root is there. */
MUST_USE bool snapshot_make(const struct gate *gate, const char *folder, const char **root,
                            struct error *error);

/* slurm.c. The second gives how many of its jobs are waiting or running. */
MUST_USE bool slurm_submit(const struct campaign *campaign, struct strings workers,
                           struct error *error);
MUST_USE bool slurm_count(const struct campaign *campaign, size_t *jobs, struct error *error);
MUST_USE bool slurm_cancel(const struct campaign *campaign, struct error *error);

/* What a worker and a leg have to say goes to `say`, a line at a time. */
struct duty {
    const struct campaign *campaign;
    struct project *project;
    size_t worker;
    void (*say)(const char *line);
};

/* worker.c and leg.c: the two processes of a worker. */
MUST_USE bool worker_run(const struct duty *duty, struct error *error);
MUST_USE bool leg_run(const struct duty *duty, double seconds, struct error *error);

#endif
