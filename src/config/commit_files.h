/* The files of an earlier commit, read from git without a checkout. All paths are absolute, as if
 * the commit were checked out in place of the working tree. */
#pragma once

#include "base/error.h"

struct commit_file {
    const char *path, *blob;
    bool is_link;
    bool changed;         /* in the working tree */
    const char *moved_to; /* where git sees a rename; else NULL */
};

/* Sorted by path. */
struct commit_files {
    struct commit_file *items;
    size_t count, capacity;
};

MUST_USE bool commit_files_read(struct arena *arena, const char *commit, struct commit_files *files,
                                struct error *error);

/* Follows no links. NULL if the commit has no such file. */
struct commit_file *commit_files_find(const struct commit_files *files, const char *path);

/* The files whose paths start with `prefix`. They stay those of `files`. */
struct commit_files commit_files_under(const struct commit_files *files, const char *prefix);

/* `path` with the commit's links in it followed. */
const char *commit_files_resolve(struct arena *arena, const struct commit_files *files,
                                 const char *path);

/* Follows links. The data is NULL if the commit has no such file. */
struct bytes commit_files_contents(struct arena *arena, const struct commit_files *files,
                                   const char *path);

/* The blob that each file of the working tree would be committed as, in the same order. Fewer if
 * one cannot be read. */
struct strings blobs_of_files(struct arena *arena, struct strings paths);
