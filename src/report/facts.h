/* What several reports read from a receipt. */
#ifndef FUZZGATE_REPORT_FACTS_H
#define FUZZGATE_REPORT_FACTS_H

#include "base/json.h"

/* Whether the finding fails the gate. */
bool finding_fails(const json_t *finding);

/* Relative to the repository's top. */
struct spot {
    const char *path; /* NULL if there is none */
    uint64_t line;
};

struct spot spot_in_repository(struct arena *arena, const json_t *receipt, const char *file,
                               uint64_t line);
/* The finding's first frame in the repository, or else its target in the configuration. */
struct spot finding_spot(struct arena *arena, const json_t *receipt, const json_t *finding);

/* Its summary, frames, trace and command, as plain lines. */
const char *finding_story(struct arena *arena, const json_t *finding);

/* The changed lines that no input reached, with neighbours joined. */
struct gaps {
    struct gap {
        const char *file;
        uint64_t first, last;
    } *items;
    size_t count, capacity;
};
struct gaps unreached_gaps(struct arena *arena, const json_t *coverage);
/* "src/row.c:12-14" */
const char *gap_text(struct arena *arena, struct gap gap);

/* "12 of 20 (60%)", from `covered` and `total`. */
const char *share_text(struct arena *arena, const json_t *counts);

/* Removes all that would help to reproduce a finding: stacks, sources, inputs and output. */
void receipt_redact(json_t *receipt);

#endif
