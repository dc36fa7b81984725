/* Gives a project's C and C++ harnesses the seeds and dictionaries that lie in its tree. */
#pragma once

#include "config/discover.h"

/* Adds `seeds` and `dict` to the definitions of `harnesses`. A file that a run could not use is
 * left out. Returns a sentence for each thing that was left out, with the reason. */
struct strings found_inputs_attach(struct project *project, struct strings files,
                                   struct harnesses *harnesses);
