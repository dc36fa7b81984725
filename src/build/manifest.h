/* A manifest lists the paths that a command used, and the state that each was in: its contents, the
 * names in it, or its absence. */
#pragma once

#include "base/digest.h"
#include "base/map.h"
#include "build/recorder.h"

/* What is known of files, so that each is looked at once for all manifests. */
struct file_states {
    struct arena arena;
    struct map by_path;
};

void file_states_release(struct file_states *states);

/* Writes the manifest, and gives the digest of its paths and states. `*settled` is false if a path
 * changed after the command started; such a path counts as changed from then on. */
MUST_USE bool manifest_write(struct file_states *states, const char *path,
                             const struct reads *reads, struct digest *digest, bool *settled,
                             struct error *error);

/* Gives the digest of the manifest's paths as they are now, and adds those whose state differs to
 * `changed`. False if there is no manifest. */
bool manifest_check(struct file_states *states, const char *path, struct digest *digest,
                    struct strings *changed);

/* Adds the manifest's paths. `complete` is cleared if it is missing or was not complete. */
void manifest_read(struct arena *arena, const char *path, struct reads *reads);

/* Keeps the first of the reads of each path. */
void reads_deduplicate(struct reads *reads);
