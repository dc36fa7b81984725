/* Loads a stateful model, and finds its implementations. */
#pragma once

#include "build/kind.h"

/* Why run-model ended without having done its work. */
struct blocker model_blocker(struct arena *arena, struct bytes output, int wait_status);

const char *model_player_path(const struct toolchain *toolchain);
