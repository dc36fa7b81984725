/* A grown corpus: plain files, each named by the SHA-1 of its contents. */
#pragma once

#include "config/config.h"

#include <time.h>

struct corpus_file {
    const char *path;
    uint64_t size;
    time_t written;
    bool needless; /* known to add no coverage to the rest */
    bool leaving;  /* chosen to be removed */
    bool removed;
};

struct corpus {
    struct corpus_file *items;
    size_t count, capacity;
};

/* Saving a duplicate succeeds and changes nothing. */
MUST_USE bool corpus_save(const char *folder, struct bytes input, bool *added, struct error *error);

/* Adds the files of the grown corpus, and of other tools' folders. */
MUST_USE bool corpus_inherited(struct arena *arena, const char *folder, struct strings others,
                               struct strings *paths, struct error *error);

/* Adds every corpus of one state to those of another. */
MUST_USE bool corpus_copy_all(const char *from, const char *to, struct error *error);

/* Both list the smallest first. */
struct corpus corpus_of_paths(struct arena *arena, struct strings paths);
MUST_USE bool corpus_list(struct arena *arena, const char *folder, struct corpus *corpus,
                          struct error *error);

/* The number and size of the files that are not removed. */
struct corpus_total {
    uint64_t files, bytes;
};
struct corpus_total corpus_total(const struct corpus *corpus);

static inline bool retention_has_limits(struct retention limits) {
    return limits.max_age || limits.max_count || limits.max_size;
}

/* Whether the files that are not leaving are past the limit of size or of count. */
bool corpus_is_crowded(const struct corpus *corpus, struct retention limits);

/* Marks the files past the age as leaving, and puts them last. */
void corpus_choose_old(struct corpus *corpus, struct retention limits);
/* Marks files as leaving until the rest is within the limits: the needless first, and within each
 * group the oldest first. */
void corpus_choose_surplus(struct corpus *corpus, struct retention limits, bool only_needless);

/* For one past INPUT_MAX_BYTES. Returns false. */
bool refuse_large_input(struct error *error, const char *name);
