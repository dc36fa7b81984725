/* Outputs of build commands, keyed by the command and by every file that it read. */
#ifndef FUZZGATE_BUILD_CACHE_H
#define FUZZGATE_BUILD_CACHE_H

#include "base/error.h"
#include "base/json.h"

#include <time.h>

enum { STALE_SECONDS = 2 * 3600 }; /* longer than any run that could still be using an output */

struct cache {
    struct arena *arena;
    const char *folder; /* absolute */
    json_t *files;      /* what is known of each file in this process */
};

/* One command's place in the cache. */
struct cache_slot {
    const char *folder;
    struct strings search; /* where a new file could take the place of one that was read */
    const char *partial_output, *partial_depends; /* for the command to write */
    struct timespec started;
};

void cache_open(struct cache *cache, struct arena *arena, const char *folder);
void cache_close(struct cache *cache);

struct cache_slot cache_slot(struct cache *cache, const char *key, struct strings search);

/* The output, if none of the files that went into it has changed; else NULL. */
const char *cache_lookup(struct cache *cache, const struct cache_slot *slot);

/* Adds the files that went into the output, as absolute paths. False if they are not on record. */
bool cache_files_read(struct cache *cache, const struct cache_slot *slot, struct strings *paths);

/* Call before the command starts, and after it has succeeded. */
MUST_USE bool cache_begin(struct cache_slot *slot, struct error *error);
MUST_USE bool cache_commit(struct cache *cache, const struct cache_slot *slot, const char **output,
                           struct error *error);
void cache_abandon(const struct cache_slot *slot);

/* The prerequisites of the first rule in a dependency file from a compiler or linker. */
void depends_parse(struct arena *arena, struct bytes text, struct strings *paths);

#endif
