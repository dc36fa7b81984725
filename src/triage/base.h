/* The commit that a change starts from, built in a work tree of its own, to try findings on. */
#pragma once

#include "build/build.h"

struct base {
    struct project project;
    struct builder builder;
};

/* Builds what the probe needs. A build that cannot be had gets a blocker. The caller closes
 * `base->project`. */
MUST_USE bool base_build(struct base *base, const struct builder *builder, const char *commit,
                         const struct build *const *heads, struct build *const *builds,
                         size_t count, struct error *error);
