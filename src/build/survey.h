/* Tries out the compilers and sanitizers of this machine, by building and running a program. */
#ifndef FUZZGATE_BUILD_SURVEY_H
#define FUZZGATE_BUILD_SURVEY_H

#include "base/json.h"
#include "build/toolchain.h"

/* Adds an object for each compiler, best first, or only for `name` if that is not NULL. */
MUST_USE bool survey_compilers(struct toolchain *toolchain, const char *name, json_t *compilers,
                               struct error *error);

#endif
