/* The files that belong to a project. */
#pragma once

#include "config/project.h"

struct tree {
    struct strings files; /* relative to the root; those that git tracks come first */
    size_t tracked;
    bool in_git;
};

/* All that git does not ignore, with those of submodules. Outside git, all but what is hidden or
 * was plainly made by a tool. Links count as files. */
struct tree tree_list(struct arena *arena);

/* All files and links below `folder`, which may be a link, by the rule for those outside git. */
struct strings tree_list_folder(struct arena *arena, const char *folder);

/* Whether the path lies in the state or the build cache. */
bool tree_is_ours(const struct project *project, const char *path);
