/* A changed copy of a finding's input may show another fault, which must not be lost. */
#pragma once

#include "triage/evidence.h"

/* Assesses the trial, and queues it as a crash if no finding accounts for one of its faults yet. */
struct assessment assess_keeping_strays(struct triage *triage, struct arena *arena,
                                        struct trial trial, struct observation seen,
                                        double deadline);
