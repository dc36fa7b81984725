/* Whether a command or a program read its inputs, and took any. Its workers fill in a record of
 * that, which is judged after the run. */
#pragma once

#include "build/build.h"

bool input_record_is_needed(const struct target *target);

/* Makes the record, and adds its path to the variables of the build's target. */
MUST_USE bool input_record_open(struct builder *builder, struct build *build, struct strings seeds,
                                struct error *error);

/* Removes the record, and returns why it does not show that the target was tested; no reason if it
 * does. `fuzzed` is false for a replay. */
struct blocker input_record_judge(struct arena *arena, const struct target *target, bool fuzzed);

/* For a copy of a target that runs other code, whose inputs must not count for the original. */
void input_record_detach(struct arena *arena, struct target *target);
