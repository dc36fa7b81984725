/* Where an incident lies on the disk from the moment it is seen until triage is done with it. What
 * a run leaves here, by dying or by running out of time, the next run takes up. */
#ifndef FUZZGATE_TRIAGE_INBOX_H
#define FUZZGATE_TRIAGE_INBOX_H

#include "drivers/driver.h"

/* An incident with its own memory. */
struct lead {
    struct arena arena;
    struct incident incident;
    const char *path;    /* in the inbox, without the ending; NULL if it is not there */
    const char *recheck; /* the id of the open finding whose input this is; may be NULL */
    const char *key;     /* of a hang: where its first samples were */
    bool optional;       /* no verdict waits for it */
    double seconds;
    struct lead *next;
};

struct lead *lead_new(const struct incident *incident);
/* Also takes it out of the inbox if it is `settled`. */
void lead_free(struct lead *lead, bool settled);

struct inbox {
    const char *folder, *own;
    int lock;
    size_t serial;
};

MUST_USE bool inbox_open(struct inbox *inbox, struct arena *arena, const char *state,
                         const char *run, struct error *error);
void inbox_close(struct inbox *inbox);

MUST_USE bool inbox_put(struct inbox *inbox, const struct build *build, struct lead *lead,
                        struct error *error);

/* Moves what ended runs left for this target into our part, and returns it as a list. */
struct lead *inbox_take_leftovers(struct inbox *inbox, const struct build *build);

#endif
