/* The processes of one crew: starts them, bears with starts that fail, and holds their logs. */
#ifndef FUZZGATE_DRIVERS_HOST_H
#define FUZZGATE_DRIVERS_HOST_H

#include "base/log.h"
#include "build/build.h"
#include "drivers/inputs.h"
#include "engine/protocol.h"

enum {
    MAX_FAILED_STARTS = 12, /* some runtimes die before main on one start in four */
    START_SECONDS = 120,
    SHOWN_LOG_BYTES = 2000,
};

struct post {
    const struct variant *variant;
    pid_t pid; /* 0 while it is not running */
    struct log log;
    int failed_starts;
    bool ready;
    double started;
};

struct host {
    struct arena arena;
    const struct build *build;
    const struct inputs *inputs;
    struct shared shared;
    struct crew *crew; /* NULL until it is opened */
    struct strings environment;
    const char *scratch; /* where the runner of a command puts its input */
    size_t count;
    struct post posts[CREW_MAX_MEMBERS];
    struct obstacle obstacle; /* once the crew cannot go on */
};

/* A member for each of `variants`; with `probing`, they only run what they are given. The
 * target's own limits are added to `settings`. */
MUST_USE bool host_open(struct host *host, const struct build *build,
                        const struct variant *variants, size_t count, bool probing,
                        struct settings settings, const struct inputs *inputs, struct error *error);
void host_close(struct host *host);

/* Starts the members that are not running, and caps the logs. True while all are ready. */
bool host_poll(struct host *host);

/* Ends the processes. What they have learnt stays, and `host_poll` starts them again. */
void host_stop(struct host *host);

/* The end of what a member has printed: all of it, or only what its present child has. */
void host_log(const struct host *host, size_t member, bool child_only, struct buffer *out);

/* Whether the child was ended by a signal that neither it nor its keeper sent. */
bool killed_from_outside(enum cause cause, int wait_status);

#endif
