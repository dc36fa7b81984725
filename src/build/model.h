/* Stateful models, and what run-model says of them: see model/board.h. */
#ifndef FUZZGATE_BUILD_MODEL_H
#define FUZZGATE_BUILD_MODEL_H

#include "base/json.h"
#include "base/text.h"
#include "build/build.h"
#include "model/board.h"

/* A new reference to the report at the end of `output`; NULL if there is none. */
static inline json_t *model_report(struct bytes output) {
    struct bytes text = bytes_after_last(output, "\n" MODEL_TAG);
    return text.data ? json_loadb(text.data, text.size, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

/* Why run-model ended without having done its work. */
struct obstacle model_obstacle(struct arena *arena, struct bytes output, int wait_status);

/* Loads the target's model, and starts no implementation. */
void model_describe(struct toolchain *toolchain, struct build *build);

#endif
