/* Outputs of build commands, keyed by the command and by the state of every path that it used. */
#pragma once

#include "build/manifest.h"

enum { STALE_SECONDS = 2 * 3600 }; /* longer than any run that could still be using an output */

/* The folder of the cache that holds checkouts of base commits. */
#define CACHE_CHECKOUTS "base"

struct cache {
    struct arena *arena;
    const char *folder; /* absolute */
    struct file_states states;
};

/* One command's place in the cache. */
struct cache_slot {
    const char *folder, *manifest;
    const char *partial; /* the file or folder that the command writes */
    const char *version; /* a digest of inputs that are in no manifest; may be empty */
};

void cache_open(struct cache *cache, struct arena *arena, const char *folder);
void cache_close(struct cache *cache);

struct cache_slot cache_slot(struct cache *cache, const char *key, const char *version);

/* The output that was made from the files as they are now, or NULL. */
const char *cache_lookup(struct cache *cache, const struct cache_slot *slot);

/* Moves the output of a successful command into the cache. No lookup finds it if `reads` is not
 * complete, or if a file changed under the command. */
MUST_USE bool cache_commit(struct cache *cache, const struct cache_slot *slot, struct reads reads,
                           const char **output, struct error *error);

/* Leaves out the cache's own outputs, whose names stand for their contents, and fuzzgate itself,
 * whose steps in a build have their version in their names. */
struct reads cache_outside_reads(const struct cache *cache, struct reads reads);

/* The prerequisites of the first rule in a dependency file. */
void depends_parse(struct arena *arena, struct bytes text, struct strings *paths);
