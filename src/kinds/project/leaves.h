/* A leaf is a C or C++ source that had no say in the commands of a build, or in what that
 * generated: the build read it only to compile it, and from then on neither ran nor looked into
 * compiled code. */
#pragma once

#include "kinds/project/graph.h"
#include "kinds/project/overlay.h"

/* Those among `files`, which are relative to the project's root. `log` is that of build/read_log.h.
 */
struct strings leaves_among(struct arena *arena, struct strings files, struct built_copy built,
                            struct bytes log, struct commands commands);
