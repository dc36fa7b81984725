/* A Rust harness's input as the value that Arbitrary makes of it. */
#ifndef FUZZGATE_TRIAGE_DEBUG_FORM_H
#define FUZZGATE_TRIAGE_DEBUG_FORM_H

#include "build/build.h"
#include "corpus/sequence.h"

/* Of the last input. NULL for a harness of another language, or one that takes plain bytes. */
const char *debug_form(struct arena *arena, const struct build *build,
                       const struct sequence *sequence);

#endif
