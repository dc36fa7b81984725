/* A mutable input buffer, with edits that can keep length fields correct. */
#pragma once

#include "engine/basics.h"

struct input {
    uint8_t *data;
    size_t size, capacity;
    struct rng *keep_lengths; /* if set, resizing also corrects the enclosing length fields */
    size_t head, tail;        /* the bytes on each side of a window */
};

static inline struct input take_input(struct region *region, size_t capacity) {
    return (struct input){.data = region_take(region, capacity), .capacity = capacity};
}

static inline struct span input_span(const struct input *input) {
    return (struct span){input->data, input->size};
}

/* Copies `bytes`, truncated to the capacity. */
static inline void input_set(struct input *input, struct span bytes) {
    input->size = smaller(bytes.size, input->capacity);
    memcpy(input->data, bytes.data, input->size);
}

/* Makes the input seem to hold only `size` bytes from `start`, until it is widened. */
static inline void input_narrow(struct input *input, size_t start, size_t size) {
    input->head = start;
    input->tail = input->size - start - size;
    input->data += start;
    input->capacity -= input->size - size;
    input->size = size;
}

static inline void input_widen(struct input *input) {
    input->data -= input->head;
    input->size += input->head + input->tail;
    input->capacity += input->head + input->tail;
    input->head = input->tail = 0;
}

/* Replaces `removed` bytes at `at` with a gap of `added` bytes. NULL if it does not fit. */
uint8_t *input_open(struct input *input, size_t at, size_t removed, size_t added);

/* Replaces `removed` bytes at `at` with `bytes`, which must not point into `input`. */
bool input_replace(struct input *input, size_t at, size_t removed, struct span bytes);

/* Where to insert: anywhere, with the end favoured. */
static inline size_t insertion_point(struct rng *rng, const struct input *input) {
    return smaller(rng_below(rng, input->size + 1 + input->size / 8), input->size);
}
