/* Finds the Python that runs a harness. */
#pragma once

#include "build/kind.h"

struct interpreter {
    const struct compiler *program; /* its version says which it is, too */
    const char *passed_over;        /* an environment of the project that lacks Atheris, or NULL */
    bool is_optimised;              /* it runs with -O */
};

/* `wish`, or else the first that can import Atheris: of the virtual environments from `folder` up
 * to the root, and then python3. It has no program, and there is a blocker, if there is none. */
struct interpreter interpreter_find(struct toolchain *toolchain, const char *folder,
                                    const char *wish, struct blocker *blocker);
