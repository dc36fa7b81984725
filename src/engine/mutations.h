/* The single changes that a mutation is stacked from. Each returns false if it does not apply. */
#ifndef FUZZGATE_ENGINE_MUTATIONS_H
#define FUZZGATE_ENGINE_MUTATIONS_H

#include "engine/input.h"
#include "engine/queue.h"
#include "engine/words.h"

/* What changes are made from. */
struct material {
    struct rng *rng;
    struct words *dictionary; /* the user's */
    struct words *operands;   /* of compares, two bytes and longer */
    struct words *alphabet;   /* single bytes that the target compares with */
    struct words *strings;    /* of the program */
    struct words *fragments;  /* edits that led to a new edge */
    const struct queue *queue;
    const struct pool *pool;
};

typedef bool mutation(const struct material *material, struct input *input);

/* Where to insert: anywhere, with the end favoured. */
static inline size_t insertion_point(struct rng *rng, const struct input *input) {
    return smaller(rng_below(rng, input->size + 1 + input->size / 8), input->size);
}

/* mutate_bytes.c */
mutation flip_bit, set_byte, insert_bytes, insert_run, erase_bytes, add_to_integer,
    set_boundary_integer, change_number_text, copy_within, swap_ranges;

/* mutate_words.c */
mutation put_dictionary_word, put_operand, put_letter, append_letter, put_string, put_fragment;

/* mutate_structure.c */
mutation insert_slice, overwrite_slice, insert_entry, cross_over, splice_in_context, splice_line,
    repeat_range, nest_range, pad;

#endif
