/* Runs git. */
#ifndef FUZZGATE_BASE_GIT_H
#define FUZZGATE_BASE_GIT_H

#include "base/error.h"

/* Runs git in `folder`, with the words up to a NULL. `output`, which may be NULL, gets what it
 * printed, trimmed. The variables that point git at another repository are not passed on. */
MUST_USE bool git_run(struct arena *arena, const char *folder, const char *const *words,
                      struct bytes *output, struct error *error);
#define GIT(arena, folder, output, error, ...)                                                     \
    git_run(arena, folder, (const char *[]){__VA_ARGS__, NULL}, output, error)

/* The commit that is checked out in the working directory, or NULL. It is only a label, so a
 * tree that git cannot go through within seconds counts as dirty. */
const char *git_commit(struct arena *arena, bool *dirty);

/* The working directory's path from the top of its repository, or NULL at the top or outside one.
 */
const char *git_folder(struct arena *arena);

#endif
