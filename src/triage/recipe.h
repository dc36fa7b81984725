/* A bundle's reproduce.sh, for each kind of target. */
#ifndef FUZZGATE_TRIAGE_RECIPE_H
#define FUZZGATE_TRIAGE_RECIPE_H

#include "build/build.h"
#include "corpus/sequence.h"

/* With `slow`, the target's limit of that name takes the place of its timeout. */
void recipe_write(struct buffer *script, struct arena *arena, struct project *project,
                  const struct build *build, const struct variant *variant,
                  const struct sequence *sequence, bool slow);

#endif
