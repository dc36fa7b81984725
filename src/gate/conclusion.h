/* The part of a receipt that follows from the rest: verdict, evidence line, claim and next. */
#pragma once

#include "config/config.h"
#include "core/receipt.h"

/* Sets the verdict of the run and of each target, and the texts that follow from them. */
void receipt_conclude(struct arena *arena, struct receipt *receipt, const struct config *config,
                      struct circumstances run);

/* A receipt has NULL where a blocker has an empty fix or output. */
struct blocker without_empty_texts(struct blocker why);

/* Whether the target runs with a second choice of engine, for a reason that the user should see. */
bool is_fallback(struct target_tools tools);
