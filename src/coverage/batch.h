/* Reads input files in batches of a bounded size. */
#pragma once

#include "config/target.h"
#include "corpus/sequence.h"

enum { BATCH_INPUTS = 4096 };

/* Reads the files from `*next` on, and advances it, until there are `most` inputs. A placeholder
 * input is a batch by itself. */
struct sequence batch_read(struct arena *arena, const struct target *target, struct strings paths,
                           size_t *next, size_t most);
