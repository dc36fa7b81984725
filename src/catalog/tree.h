/* The files that belong to a project. */
#ifndef FUZZGATE_CATALOG_TREE_H
#define FUZZGATE_CATALOG_TREE_H

#include "catalog/project.h"

struct tree {
    struct strings files; /* relative to the root; those that git tracks come first */
    size_t tracked;
    bool in_git;
};

/* All that git does not ignore, with those of submodules. Outside git, all but what is hidden or
 * was plainly made by a tool. Links count as files. */
struct tree tree_list(struct arena *arena);

/* Whether the path lies in the state or the build cache. */
bool tree_is_ours(const struct project *project, const char *path);

#endif
