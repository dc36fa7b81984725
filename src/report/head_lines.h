/* A run on a pull request tests a merge commit, but annotations are shown on the request's head.
 * This finds the head's place for a line of the merge. */
#pragma once

#include "report/facts.h"

struct head_lines {
    struct arena *arena;
    const char *tested, *head;
    struct differing_file {
        const char *path, *head_path; /* the second is NULL if the head lacks the file */
        struct bytes patch;           /* read when it is first needed */
    } *items;
    size_t count, capacity;
};

/* If git does not have both commits, every line stays where it is. */
struct head_lines head_lines_open(struct arena *arena, const char *tested, const char *head);

/* A line that only the merge has gives the line before it. A file that only the merge has gives no
 * path. */
struct spot head_lines_find(struct head_lines *lines, struct spot spot);
