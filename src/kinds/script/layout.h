/* Plans the build of a `build` target: where OSS-Fuzz's image would have the project, the files
 * beside its script and its dependencies, and how the script starts. */
#pragma once

#include "kinds/c/plan.h"

struct build_plan layout_plan(struct project *project, const struct target *target);
