/* Prepares an Atheris harness: its interpreter, and the project's extension modules. */
#pragma once

#include "build/kind.h"

/* A build's `own`. */
struct python_plan {
    const char *support_folder;
    const char *extensions;       /* the folder of the package that has some; may be NULL */
    const struct compiler *clang; /* for those */
    struct strings launcher; /* the interpreter's arguments before a script, once it is built */
};
