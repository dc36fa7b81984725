/* Stateful models, and what run-model says of them: see model/board.h. */
#ifndef FUZZGATE_BUILD_MODEL_H
#define FUZZGATE_BUILD_MODEL_H

#include "base/json.h"
#include "build/build.h"

/* A new reference to the report at the end of `output`; NULL if there is none. */
json_t *model_report(struct bytes output);

/* Why run-model ended without having done its work. */
struct obstacle model_obstacle(struct arena *arena, struct bytes output, int wait_status);

/* Loads the target's model, and starts no implementation. */
void model_describe(struct toolchain *toolchain, struct build *build);

#endif
