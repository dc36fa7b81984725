/* Fuzzers that a project's own build makes. It runs once for each variant, on a fresh copy. */
#pragma once

#include "kinds/c/plan.h"

/* The result of one run of a plan. */
struct product {
    const char *folder, *manifest;
    struct blocker blocker;
    struct bytes output;
    bool ran;
    struct strings edited; /* since it was made: sources that had no say in it */
    const char *version;   /* of the files as they are now */
};

/* Runs the plan, unless the cache or this process has its result. If it fails, the build gets a
 * blocker. */
MUST_USE bool product_make(struct builder *builder, struct build *build,
                           const struct variant *variant, const struct build_plan *plan,
                           const struct product **result, struct error *error);

/* For the callbacks of `struct kind_building` that have these names. */
MUST_USE bool product_make_all(struct builder *builder, struct build *const *builds, size_t count,
                               plan_maker *plan_of, struct error *error);
MUST_USE bool product_list_programs(struct builder *builder, const struct target *target,
                                    plan_maker *plan_of, struct program_list *list,
                                    struct error *error);
