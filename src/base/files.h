/* Files, folders and paths. */
#pragma once

#include "base/error.h"

/* Marks a local descriptor that is closed when its block is left. It may be -1. errno is kept. */
#define SCOPED_FD __attribute__((cleanup(fd_release)))
void fd_release(const int *fd);

/* Replaces the contents of `out`. A file of more than `most` bytes is the user's error. */
MUST_USE bool file_read(const char *path, size_t most, struct buffer *out, struct error *error);

/* Writes beside `path` and renames, so that a reader sees the old file or the new one. Makes the
 * folders above it. `file_replace` also waits for the disk. */
MUST_USE bool file_replace(const char *path, struct bytes contents, struct error *error);
MUST_USE bool file_replace_lazily(const char *path, struct bytes contents, struct error *error);
MUST_USE bool write_all(int fd, struct bytes bytes);

/* What a file holds, with a NUL behind it; nothing if it cannot be read or is past `most`. */
struct bytes file_contents(struct arena *arena, const char *path, size_t most);
/* Whether the file has `text` in it, however large it is. */
bool file_mentions(const char *path, const char *text);
/* With its mode and its time of change. A link stays a link. Makes the folders above `to`. */
MUST_USE bool file_copy(const char *from, const char *to, struct error *error);
MUST_USE bool link_make(const char *target, const char *path, struct error *error);

bool path_exists(const char *path);
bool path_is_folder(const char *path);
MUST_USE bool folder_make(const char *path, struct error *error);
/* Makes a new, private folder where the system keeps temporary files. Its path is absolute. */
MUST_USE bool folder_make_temporary(struct arena *arena, const char **path, struct error *error);
enum { FOLDER_MAX_DEPTH = 64 }; /* of a walk, in which each level holds a descriptor */
/* Removes all of it, whatever its depth and modes. Does not follow links. */
void path_remove(const char *path);
void path_remove_at(int folder, const char *name);

/* The names in a folder, sorted, without those that start with a dot. None if it is missing. */
MUST_USE bool folder_names(struct arena *arena, const char *path, struct strings *names,
                           struct error *error);
/* The same, but none if the folder cannot be read. */
struct strings folder_list(struct arena *arena, const char *path);
/* Likewise, with the names that start with a dot, except `.` and `..`. */
struct strings folder_list_all(struct arena *arena, const char *path);
/* Whether it is a folder with nothing in it, not even dot files. */
bool folder_is_empty(const char *path);
/* Adds the paths of the regular files at and under `path`, sorted, without dot files. */
MUST_USE bool folder_files(struct arena *arena, const char *path, struct strings *paths,
                           struct error *error);

/* Whether `path` is `folder`, or lies under it. */
bool path_is_within(const char *folder, const char *path);
/* Its name without the last extension. */
char *path_stem(struct arena *arena, const char *path);
/* `path` itself if that is absolute. */
char *path_join(struct arena *arena, const char *folder, const char *path);
/* Against the working directory, with `.` and `..` folded. */
char *path_absolute(struct arena *arena, const char *path);
/* Absolute, and with the links followed in as much of it as exists. */
const char *path_real(struct arena *arena, const char *path);
/* The part of `path` below `root` if it lies there, else all of it. */
const char *path_relative(const char *root, const char *path);
const char *path_name(const char *path);
char *path_folder(struct arena *arena, const char *path);

/* A name in `folder` for a file that is still being written. */
char *path_partial(struct arena *arena, const char *folder);
/* UINT64_MAX if it is not known. */
uint64_t path_free_bytes(const char *path);
