/* Keeps a crash on disk from when it is seen until triage is done with it. The next run takes over
 * what a run leaves here by dying or by running out of time. */
#pragma once

#include "os/lock.h"
#include "runner/driver.h"

/* A crash with its own memory. */
struct pending_crash {
    struct arena arena;
    struct engine_crash crash;
    const char *path;    /* in the inbox, without the ending; NULL if it is not there */
    const char *recheck; /* the id of the open finding whose input this is; may be NULL */
    const char *key;     /* of a hang: where its first samples were */
    bool optional;       /* no verdict waits for it */
    /* Of a suspected hang. */
    enum suspicion { SUSPICION_OPEN, SUSPICION_LIKE_KNOWN, SUSPICION_CONFIRMED } suspicion;
    double limit;        /* after which its worker gave up on it */
    uint64_t duplicates; /* others with its key, which share its disposition */
    double seconds;
    struct pending_crash *next;
};

struct pending_crash *pending_new(const struct engine_crash *crash);
/* Also takes it out of the inbox if it is `settled`. */
void pending_free(struct pending_crash *pending, bool settled);

struct inbox {
    const char *folder, *own;
    struct lock lock;
    size_t serial;
};

MUST_USE bool inbox_open(struct inbox *inbox, struct arena *arena, const char *state,
                         const char *run, struct error *error);
void inbox_close(struct inbox *inbox);

MUST_USE bool inbox_put(struct inbox *inbox, const struct build *build,
                        struct pending_crash *pending, struct error *error);

/* Moves what ended runs left for this target into our part, and returns it as a list. */
struct pending_crash *inbox_take_leftovers(struct inbox *inbox, const struct build *build);
