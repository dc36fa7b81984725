/* The fork servers of one worker, one for each build: starts them, and holds their logs. */
#pragma once

#include "build/build.h"
#include "engine/protocol.h"
#include "os/log.h"
#include "os/sandbox.h"
#include "runner/inputs.h"

enum {
    MAX_FAILED_STARTS = 12, /* some runtimes die before main on one start in four */
    START_SECONDS = 120,
    SHOWN_LOG_BYTES = 2000,
};

struct server_process {
    const struct variant *variant;
    pid_t pid; /* 0 while it is not running */
    struct log log;
    int failed_starts;
    bool ready;
    double started;
};

struct worker {
    struct arena arena;
    const struct build *build;
    const struct inputs *inputs;
    struct shared shared;
    struct worker_memory *memory; /* NULL until it is opened */
    struct strings environment;
    struct sandbox *sandbox;
    size_t count;
    struct server_process processes[MAX_SERVERS];
    struct blocker blocker; /* once the worker cannot go on */
};

/* A fork server for each of `variants`; with `probing`, they only run what they are given. The
 * target's own limits are added to `settings`. It opens `sandbox` if need be; the caller closes it.
 */
MUST_USE bool worker_open(struct worker *worker, const struct build *build,
                          const struct variant *variants, size_t count, bool probing,
                          struct settings settings, const struct inputs *inputs,
                          struct sandbox *sandbox, struct error *error);
void worker_close(struct worker *worker);

/* Starts the fork servers that are not running, and caps the logs. True while all are ready. */
bool worker_poll(struct worker *worker);

/* Ends the processes. What they have learnt stays, and `worker_poll` starts them again. */
void worker_stop(struct worker *worker);

/* The end of what a fork server has printed, or only its present child. */
void worker_log(const struct worker *worker, size_t server, bool child_only, struct buffer *out);

/* Whether the child was ended by a signal that neither it nor its fork server sent. */
bool killed_from_outside(enum cause cause, int wait_status);
struct blocker blocker_of_outside_kill(struct arena *arena, int wait_status);

/* The end of a log, as the `output` of a blocker. */
const char *log_excerpt(struct arena *arena, const struct log *log);
