/* The commit that a change starts from, built in a work tree of its own, to try findings on. */
#ifndef FUZZGATE_TRIAGE_BASE_H
#define FUZZGATE_TRIAGE_BASE_H

#include "triage/triage.h"

struct base {
    struct project project;
    struct builder builder;
};

/* The target, with the files and flags that the configuration at `path` gives it in the working
 * directory: each commit knows its own. */
const struct target *target_in_checkout(struct project *project, const char *path,
                                        const struct target *target);

/* Builds what the probe needs. A build that cannot be had gets an obstacle. */
MUST_USE bool base_build(struct base *base, const struct builder *builder, const char *commit,
                         const struct build *const *heads, struct build *const *builds,
                         size_t count, struct error *error);
void base_close(struct base *base);

/* Whether the finding's input gives its signature there: "same", "different", "clean", or "unknown"
 * if it could not be tried. */
const char *base_try(struct base *base, const struct build *build, struct triage *head,
                     const json_t *finding, double deadline);

/* How many times longer the seeds take than on the base; 0 if that cannot be told. */
double base_slowdown(const struct build *head, const struct build *build, struct strings paths,
                     double deadline);

#endif
