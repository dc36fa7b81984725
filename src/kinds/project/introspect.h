/* Asks a build system with which flags a program that uses the project's libraries is built. */
#pragma once

#include "base/memory.h"

/* As words of a command line that runs in the build's folder. */
struct usage_flags {
    struct strings c, cxx, link;
};

/* `made` is CMake's or Meson's build folder, and `out` has what the build's script wrote. */
struct usage_flags introspect(struct arena *arena, const char *made, const char *out);
