/* A file in which the processes of a target say themselves what their inputs have run, so that no
 * process has to be started to find that out. They append lines of a letter and a name:
 *
 *   R  an input ran this code of the project, with coverage
 *   H  an input ran this harness, and no such code
 *   N  the project has this code
 *   F  the harness loaded this code, which has no coverage
 *
 * The build for coverage replaces the file with an LCOV report after each trial instead. */
#pragma once

#include "build/state.h"

struct code_facts;
struct coverage_run;

enum { CODE_RECORD_MAX_BYTES = 1 << 28 };

/* Makes an empty one, which lasts as long as this process, and sets `build->record`. */
MUST_USE bool code_record_open(struct arena *arena, struct build *build, struct error *error);

/* A `find_parts` that runs nothing. It is unfinished until some input has run. */
bool code_record_find_parts(struct arena *arena, struct code_facts *facts, struct strings inputs,
                            double deadline);
