/* The record of how many edges a corpus has reached. A harness whose setup fails still runs every
 * input cleanly, and only this record shows that the inputs used to cover more. */
#pragma once

#include "base/error.h"

struct corpus_reach {
    uint64_t edges;
    uint64_t program_bytes; /* the size of the program, which tells whether it has changed */
};

/* All zero if there is no record, or if the files that it was made from have left `folder`. */
struct corpus_reach corpus_reach_load(const char *folder);
MUST_USE bool corpus_reach_save(const char *folder, struct corpus_reach reach, struct error *error);
void corpus_reach_forget(const char *folder);

/* Whether `present` is further below `recorded` than chance or a changed program explains. */
bool corpus_reach_collapsed(struct corpus_reach recorded, struct corpus_reach present);
