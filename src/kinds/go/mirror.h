/* The folder that a Go test runs in. It reads like the package, but the test's own folder in
 * testdata/fuzz is empty and writable: Go reads inputs there, and its engine writes crashes. */
#pragma once

#include "build/build.h"
#include "os/sandbox.h"

/* Makes it in the sandbox, unless it is there. Gives the package's folder, and that of inputs. */
MUST_USE bool go_mirror(struct arena *arena, const struct build *build,
                        const struct sandbox *sandbox, const char **package, const char **inputs,
                        struct error *error);
