/* Writes a set of files as few entries of a target's `seeds`. */
#pragma once

#include "base/memory.h"

/* Folders, patterns and paths that together match `files`, and nothing else that is on the disk but
 * notes such as a README. */
struct strings seed_patterns_for(struct arena *arena, struct strings files);
