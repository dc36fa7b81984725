/* A grown corpus: plain files, each named by the SHA-1 of its contents. */
#ifndef FUZZGATE_CORPUS_FOLDER_H
#define FUZZGATE_CORPUS_FOLDER_H

#include "catalog/config.h"

#include <time.h>

struct corpus_file {
    const char *path;
    uint64_t size;
    time_t written;
    bool needless; /* known to add no coverage to the rest */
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

/* Smallest first. */
MUST_USE bool corpus_list(struct arena *arena, const char *folder, struct corpus *corpus,
                          struct error *error);

/* The number and size of the files that are not removed. */
struct corpus_total {
    uint64_t files, bytes;
};
struct corpus_total corpus_total(const struct corpus *corpus);

/* Whether size or count is past its limit, so that there is a choice of files to make. */
bool corpus_is_crowded(const struct corpus *corpus, struct retention limits);

MUST_USE bool corpus_remove_needless(struct corpus *corpus, struct error *error);
MUST_USE bool corpus_remove_old(struct corpus *corpus, struct retention limits,
                                struct error *error);
/* Removes files until it is not crowded: the needless first, and of each sort the oldest first. */
MUST_USE bool corpus_thin(struct corpus *corpus, struct retention limits, struct error *error);

/* For one past INPUT_MAX_BYTES. Returns false. */
bool refuse_large_input(struct error *error, const char *name);

#endif
