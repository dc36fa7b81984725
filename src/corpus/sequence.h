/* Inputs that run one after another in one process, and the file that holds them. */
#pragma once

#include "base/memory.h"

/* It borrows its inputs. */
struct sequence {
    struct bytes *items;
    size_t count, capacity;
    uint64_t rounds; /* how often the whole list runs; 0 is once */
};

struct sequence sequence_of(struct arena *arena, struct bytes input);

static inline bool sequence_is_single(const struct sequence *sequence) {
    return sequence->count == 1 && sequence->rounds <= 1;
}

/* A single input is written as it is, so that any engine can read it. */
void sequence_encode(const struct sequence *sequence, struct buffer *out);

/* Likewise, in an arena; and for one input, which may itself look like a sequence file. */
struct bytes sequence_file(struct arena *arena, const struct sequence *sequence);
struct bytes sequence_file_of(struct arena *arena, struct bytes input);

/* Any file that is not a whole sequence file is one input. The result points into `file`. */
struct sequence sequence_decode(struct arena *arena, struct bytes file);
bool is_sequence_file(struct bytes file);
