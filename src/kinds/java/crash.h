/* Reads the exceptions and the stacks that Jazzer prints. */
#pragma once

#include "config/target.h"
#include "runner/diagnosis.h"

/* A kind's `read_report`. */
struct faults java_read_report(struct arena *arena, struct symbols *symbols,
                               const struct target *target, const struct death *death);
