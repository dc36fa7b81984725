/* Finds what reproduces a crash: its input alone, or with the inputs that ran before it. */
#pragma once

#include "triage/state.h"

/* Records what the crash shows. TRIAL_CLEAN means that it did not reproduce. */
struct outcome investigate(struct triage *triage, struct pending_crash *pending, double deadline);
