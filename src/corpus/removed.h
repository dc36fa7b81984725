/* Inputs that were taken out of a corpus wait in corpus/.removed/<target>/, so that they can be
 * brought back. That is inside the folder which CI caches, so it is bounded in time and size. */
#pragma once

#include "corpus/folder.h"

enum {
    REMOVED_KEPT_DAYS = 14,
    REMOVED_MAX_BYTES = 1 << 28, /* for each target; the latest removal stays whatever its size */
};

/* Moves the files that are `leaving` out of the corpus `folder`, and marks them `removed`. */
MUST_USE bool removed_take(const char *folder, struct corpus *corpus, struct error *error);

/* Moves all that was removed back into the corpus `folder`, as files of the present time. */
MUST_USE bool removed_restore(const char *folder, uint64_t *restored, struct error *error);

/* Deletes what is past the bounds, of every corpus in `state`, as far as `deadline` allows. */
void removed_expire(const char *state, double deadline);
