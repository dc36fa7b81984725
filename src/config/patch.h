/* Reads what `git diff` prints. */
#pragma once

#include "base/memory.h"

struct changed_file {
    const char *path; /* relative to the project's root */
    /* As numbered after the change. Where lines were only removed, `count` is 0 and `first` is the
     * line before the gap. A new, binary or removed file has none. */
    struct hunk {
        uint64_t first, count;
    } *items;
    size_t count, capacity;
    bool is_new;
};

struct changed_files {
    struct changed_file *items;
    size_t count, capacity;
};

/* A patch quotes odd names, so those come from `names`: in the same order, each with a NUL behind
 * it. They and `prefix`, the project's folder, are from the top of the repository. */
struct changed_files patch_read(struct arena *arena, const char *prefix, struct bytes names,
                                struct bytes patch);

bool change_has_line(const struct changed_file *file, uint64_t line);
