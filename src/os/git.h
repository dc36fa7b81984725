/* Runs git. */
#pragma once

#include "base/error.h"

enum { GIT_SECONDS = 600, GIT_QUICK_SECONDS = 5 };

/* Runs git in `folder`, with the words up to a NULL. `output`, which may be NULL, gets what it
 * printed, without the white space at its end. The variables that point git at another repository
 * are not passed on. */
MUST_USE bool git_run(struct arena *arena, const char *folder, const char *const *words,
                      double seconds, struct bytes *output, struct error *error);
#define GIT(arena, folder, output, error, ...)                                                     \
    git_run(arena, folder, (const char *[]){__VA_ARGS__, NULL}, GIT_SECONDS, output, error)
/* For a question that the index answers, and that every run asks before its box begins. */
#define GIT_QUICK(arena, output, ...)                                                              \
    git_run(arena, NULL, (const char *[]){__VA_ARGS__, NULL}, GIT_QUICK_SECONDS, output,           \
            &(struct error){0})

/* The commit that is checked out in the working directory, or NULL. It is only a label, so a
 * tree that git cannot scan within seconds counts as dirty. */
const char *git_commit(struct arena *arena, bool *dirty);

/* The working directory, relative to its repository's top. NULL at the top or outside one. */
const char *git_folder(struct arena *arena);
