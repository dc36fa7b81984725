/* An input that is being made. */
#ifndef FUZZGATE_ENGINE_INPUT_H
#define FUZZGATE_ENGINE_INPUT_H

#include "engine/basics.h"

struct input {
    uint8_t *data;
    size_t size, capacity;
    struct rng
        *keep_lengths; /* if set, a change of size also changes the length fields around it */
};

static inline struct span input_span(const struct input *input) {
    return (struct span){input->data, input->size};
}

/* Cuts `bytes` to the capacity. */
static inline void input_set(struct input *input, struct span bytes) {
    input->size = smaller(bytes.size, input->capacity);
    memcpy(input->data, bytes.data, input->size);
}

/* Puts a gap of `added` bytes in the place of `removed` bytes at `at`. NULL if it does not fit. */
uint8_t *input_open(struct input *input, size_t at, size_t removed, size_t added);

/* Likewise with the bytes, which must not lie in `input`. */
bool input_replace(struct input *input, size_t at, size_t removed, struct span bytes);

#endif
