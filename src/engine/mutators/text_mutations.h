/* The mutations that change text by whole tokens and phrases, so that it is likely to parse still.
 * Each is a row of `mutations`, and leaves binary data alone. */
#pragma once

#include "engine/mutators/mutation_sources.h"

bool replace_unit(const struct mutation_sources *sources, struct input *input);
bool replace_phrase(const struct mutation_sources *sources, struct input *input);
bool replace_operand(const struct mutation_sources *sources, struct input *input);
bool continue_phrase(const struct mutation_sources *sources, struct input *input);
bool embed_in_phrase(const struct mutation_sources *sources, struct input *input);
bool close_brackets(const struct mutation_sources *sources, struct input *input);
