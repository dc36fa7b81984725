/* Programs that fuzzgate compiles itself: in parallel, cached, and each object once. */
#pragma once

#include "kinds/c/build.h"

/* Says what to do about a compile, or a link, that failed and printed `output`. */
typedef struct blocker failure_explainer(struct arena *arena, struct bytes output, bool is_link);

/* For `make_all`: makes each build's `parts` into a binary for each of its slots. */
MUST_USE bool c_make_programs(struct builder *builder, struct build *const *builds, size_t count,
                              failure_explainer *explain, struct error *error);
