/* What differs between the working tree and the commit where it left a base. */
#ifndef FUZZGATE_CATALOG_CHANGE_H
#define FUZZGATE_CATALOG_CHANGE_H

#include "catalog/project.h"

struct changed_file {
    const char *path; /* relative to the project's root */
    /* In today's numbering. Where lines were only removed, `count` is 0 and `first` is the line
     * before the gap. A new, binary or removed file has none. */
    struct hunk {
        uint64_t first, count;
    } *items;
    size_t count, capacity;
    bool is_new;
};

struct change {
    const char *base, *commit;  /* as typed; the merge base */
    struct changed_file *items; /* without those under `ignore_paths` */
    size_t count, capacity, ignored;
};

MUST_USE bool change_read(struct project *project, const char *base, struct change *change,
                          struct error *error);

bool change_has_line(const struct changed_file *file, uint64_t line);

#endif
