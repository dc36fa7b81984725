/* Makes the build of another commit's checkout use that checkout, and not the working tree. */
#pragma once

#include "build/build.h"

/* Absolute paths. The first two have no links in them. */
struct checkout {
    const char *working_top, *working_root; /* of the user's repository, and of the project in it */
    const char *top;                        /* of the other commit's files */
};

/* The target, with the files and flags that the configuration at `path` gives it in the working
 * directory, since each commit knows its own. Paths into the working tree lead to the checkout.
 * `project` learns where the working tree is. */
struct target *checkout_target(const struct checkout *checkout, struct project *project,
                               const char *path, const struct target *target);

/* Does the same to the paths in the checkout's build files and links. */
MUST_USE bool checkout_redirect_files(const struct checkout *checkout, struct error *error);

/* Gives the build a blocker if it read a file of the working tree that differs in the
 * checkout, or is missing there. */
void checkout_check_reads(const struct checkout *checkout, struct builder *builder,
                          struct build *build);
