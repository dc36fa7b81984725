/* Runs inputs on the build of the base commit. */
#pragma once

#include "core/finding.h"
#include "runner/diagnosis.h"
#include "runner/probe.h"

struct base_trial {
    const struct build *build; /* NULL if the run has no base */
    const char *head_root;
    struct symbols symbols;
    struct probe probe;
};

/* `root` is that of the base's checkout. */
void base_trial_open(struct base_trial *base, const struct build *build, const char *root,
                     const char *head_root, struct idle_callback idle);
void base_trial_close(struct base_trial *base);

/* Sets one result for each of `ours`, which `trial` showed in the working tree. A fault that the
 * base does not show at once gets up to `tries` on each build. */
void base_trial_compare(struct base_trial *base, struct trial trial, struct faults ours,
                        unsigned tries, double deadline, enum base_result *results);

/* How many times longer the seeds take than on the base; 0 if that cannot be told. */
double base_slowdown(const struct build *head, const struct build *build, struct strings paths,
                     double deadline);
