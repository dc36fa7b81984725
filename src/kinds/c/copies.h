/* The project's files in a build directory: which they are, copying them, and the way back. */
#pragma once

#include "kinds/c/plan.h"

/* The files of the project that a build gets a copy of. */
struct strings copies_project_files(struct project *project);

/* The plan's further copies, with one item for each file. */
struct copies copies_of_plan(struct arena *arena, const struct build_plan *plan,
                             struct strings files);

/* Copies `files` and then `further` into the build directory `folder`. */
MUST_USE bool copies_make(const char *root, const char *folder, const struct build_plan *plan,
                          struct strings files, struct copies further, struct error *error);

/* The project's path that `path`, relative to the build directory, is a copy of; or NULL. */
const char *copies_original(struct arena *arena, const struct build_plan *plan, const char *path);
