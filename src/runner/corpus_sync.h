/* A target's inputs during a run: from the disk into the pool, and from the pool to the disk. */
#pragma once

#include "runner/driver.h"
#include "runner/inputs.h"

struct corpus_sync {
    struct inputs inputs;
    const struct assignment *assignment;
    struct settings settings; /* the fields that depend on the inputs */
    uint32_t words;           /* records before the first seed */
    uint64_t seeds, inherited, files;
    uint32_t next_edge, next_count; /* the first records of each sort that are not saved yet */
    double allowance, last_saved;
    struct buffer scratch;
};

/* The assignment has to outlast the corpus sync. */
MUST_USE bool corpus_sync_load(struct corpus_sync *sync, const struct assignment *assignment,
                               struct error *error);

/* Saves each input that took a new edge. Those that only changed a count are saved at a bounded
 * rate, or with `last` for a bounded time. `last` also saves which inputs were studied. */
MUST_USE bool corpus_sync_save(struct corpus_sync *sync, bool last, struct error *error);

void corpus_sync_close(struct corpus_sync *sync);
