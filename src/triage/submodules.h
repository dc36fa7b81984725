/* The submodules of another commit's checkout, from what the user's repository has fetched. */
#pragma once

#include "triage/checkout.h"

/* Fills the folder of each, at any depth, unless it is filled. `missing` gets the paths of those
 * that the user has checked out, but without the commit that is needed. */
MUST_USE bool submodules_fill(struct arena *arena, const struct checkout *checkout,
                              struct strings *missing, struct error *error);

/* Removes those folders, which git would leave as they are when it checks out another commit. */
void submodules_remove(const struct checkout *checkout);

/* Adds them to the reason of a build that has failed. */
void submodules_explain(struct arena *arena, struct strings missing, struct blocker *blocker);
