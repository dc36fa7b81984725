/* What several reports read from a receipt. */
#pragma once

#include "core/receipt.h"

#define WEAKENINGS_HEADING "This change weakens the fuzzing gate"

/* The warnings that are not weakenings, which every report lists apart. */
struct strings other_warnings(struct arena *arena, const struct receipt *receipt);

/* Its findings, with those that fail the gate first. */
struct findings failing_first(struct arena *arena, const struct receipt *receipt);

/* The length of its longest target name, or `least`. */
int name_width(const struct receipt *receipt, int least);

const char *count_text(struct arena *arena, uint64_t count);
/* "src/row.c:12" */
const char *place_text(struct arena *arena, const char *file, uint64_t line);
/* "new memory finding 3f9a01c2d4" */
const char *finding_title(struct arena *arena, const struct finding *finding);

/* "9 observed: 1 finding, 8 repeats"; empty if none was observed. */
const char *dispositions_text(struct arena *arena, const struct target_receipt *target);

/* Whether more time would pay, and the residual risk. NULL without an estimate, and unless the
 * target passed: a failure or a missing proof comes first. */
const char *risk_text(struct arena *arena, const struct target_receipt *target);

/* What a short report adds to the target's reason: its residual risk, its crashes, and the other
 * proofs it lacks. */
struct strings proof_remarks(struct arena *arena, const struct target_receipt *target);

/* Relative to the repository's top. */
struct spot {
    const char *path; /* NULL if there is none */
    uint64_t line;
};

struct spot spot_in_repository(struct arena *arena, const struct receipt *receipt, const char *file,
                               uint64_t line);
/* The finding's first frame in the repository, or else its target in the configuration. */
struct spot finding_spot(struct arena *arena, const struct receipt *receipt,
                         const struct finding *finding);

/* The changed lines that no input reached, with neighbours joined. */
struct gaps {
    struct gap {
        const char *file;
        uint64_t first, last;
    } *items;
    size_t count, capacity;
};
struct gaps unreached_gaps(struct arena *arena, const struct coverage_summary *coverage);
/* "src/row.c:12-14" */
const char *gap_text(struct arena *arena, struct gap gap);

/* "12 of 20 (60%)" */
const char *share_text(struct arena *arena, struct share share);
