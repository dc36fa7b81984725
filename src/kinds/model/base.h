/* Runs a model's implementations as a base commit has them. */
#pragma once

#include "build/build.h"

/* The head's model is played against the base's implementations. */
bool model_prepare_base(struct arena *arena, struct target *target, const struct build *head);
/* The base's server becomes the second implementation beside the head's only one. */
void model_pair_with_base(struct arena *arena, struct build *head, const struct build *base);
