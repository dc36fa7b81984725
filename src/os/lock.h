/* Exclusive locks on files, between commands that share a state or a cache. The holder may be
 * suspended, so every wait can end without the lock, and the caller must then leave alone what the
 * lock protects. No wait goes on for more than a second after an interrupt, or after the holder has
 * been seen to be suspended. */
#pragma once

#include "base/error.h"

/* A zeroed one is not held. */
struct lock {
    int fd;
    bool held;
    bool busy; /* it could not be had because another process holds it */
};

/* For a lock that is held only for moments. Waits up to a minute, and within the process's
 * deadline. Once a wait for `path` has failed, later calls do not wait until one has succeeded. */
MUST_USE bool lock_acquire(struct lock *lock, const char *path, struct error *error);

/* For a lock that is held through long work, such as a build. Waits until `deadline`; with 0 it
 * tries once. */
MUST_USE bool lock_acquire_by(struct lock *lock, const char *path, double deadline,
                              struct error *error);

/* Accepts one that is not held. */
void lock_close(struct lock *lock);

/* Whether some process holds the lock. Does not wait, and does not make the file. */
bool lock_is_held(const char *path);

/* Sets the process's deadline, which is the end of its box. After it, all waits of `lock_acquire`
 * share one more second. */
void lock_set_deadline(double deadline);
