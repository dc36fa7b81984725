/* The rules that `check` applies to a project. It runs no target. */
#pragma once

#include "config/project.h"
#include "core/blocker.h"

struct breaches {
    struct blocker *items;
    size_t count, capacity;
};

void policy_check(struct project *project, struct targets targets, struct breaches *problems,
                  struct breaches *warnings);
