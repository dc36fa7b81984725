/* A span of time in which every new process is confined, and can open no socket. It is for code
 * that no person has read. */
#pragma once

#include "base/error.h"

/* Why this machine cannot do that; NULL if it can. */
const char *offline_absence(void);

/* A process with no confinement of its own, such as a compiler, may write only to the tools'
 * caches, to $TMPDIR and under `folder`. $TMPDIR moves into that. */
MUST_USE bool offline_begin(struct arena *arena, const char *folder, const char *cache,
                            struct error *error);
void offline_end(void);
