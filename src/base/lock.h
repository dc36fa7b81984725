/* Exclusive locks on files, between commands that share a state or a cache. Closing the result
 * gives the lock up. Whoever holds one may be suspended, so every wait can end without it. */
#ifndef FUZZGATE_BASE_LOCK_H
#define FUZZGATE_BASE_LOCK_H

#include "base/error.h"

enum { LOCK_FAILED = -1, LOCK_HELD = -2 };

/* LOCK_HELD if another still has it at `deadline`, or a second after an interrupt. */
int lock_take(const char *path, double deadline);

/* For a lock that is held only for moments: waits up to a minute. */
int lock_take_brief(const char *path);

/* Whether `lock` was had. If not, the error says why. */
MUST_USE bool lock_check(int lock, const char *path, struct error *error);

/* Takes a failure as well. */
void lock_release(int lock);

#endif
