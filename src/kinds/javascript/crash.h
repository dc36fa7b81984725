/* Reads the reports of share/jazzer-js/report.cjs, and Node's own for a full heap. */
#pragma once

#include "runner/diagnosis.h"
#include "runner/kind_running.h"

struct faults javascript_read_report(struct arena *arena, struct symbols *symbols,
                                     const struct target *target, const struct death *death);
