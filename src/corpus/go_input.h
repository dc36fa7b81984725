/* Go's format for inputs: a heading, and a line with one literal for each argument. */
#ifndef FUZZGATE_CORPUS_GO_INPUT_H
#define FUZZGATE_CORPUS_GO_INPUT_H

#include "base/memory.h"

/* An input that stands for all the seeds which a test gives to f.Add. */
#define GO_ADDED_SEEDS "the seeds of f.Add\n"

static inline bool is_go_added_seeds(struct bytes input) {
    return bytes_equal(input, bytes_of(GO_ADDED_SEEDS));
}

/* A file of that format stays as it is. Any other becomes the test's one []byte. */
void go_input_from(struct bytes input, struct buffer *out);

/* The text around one string or []byte of an input. */
struct go_value {
    struct bytes before, after;
};

/* Finds the `index`th, and gives its bytes. False if there are fewer. */
bool go_value_read(struct bytes input, size_t index, struct go_value *value, struct buffer *bytes);
/* The input, with other bytes in that place. */
void go_value_write(const struct go_value *value, struct bytes bytes, struct buffer *out);

#endif
