/* The key `build`: a script or a command of the project that builds its fuzzers. */
#pragma once

#include "config/target.h"

/* Whether `build` names a script, and is no command. */
bool build_is_script(const char *build);
