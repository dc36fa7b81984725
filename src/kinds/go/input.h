/* Go's format for inputs: a heading, and a line with one literal for each argument. */
#pragma once

#include "runner/kind_running.h"
#include "runner/progress.h"

#define GO_INPUT_HEADING "go test fuzz v1"

/* An input that stands for all the seeds which a test gives to f.Add. */
#define GO_ADDED_SEEDS "the seeds of f.Add\n"

/* Adds `bytes` as they stand between double quotes. */
void go_quote(struct bytes bytes, struct buffer *out);
/* Sets `out` to what such a text, or one between single quotes, means. */
void go_unquote(struct bytes text, struct buffer *out);

/* A file of that format stays as it is. Any other becomes the test's one []byte. */
void go_input_from(struct bytes input, struct buffer *out);

/* Finds the `index`th, and gives its bytes. False if there are fewer. */
bool go_value_read(struct bytes input, size_t index, struct input_value *value,
                   struct buffer *bytes);
/* The input, with other bytes in that place. */
void go_value_write(const struct input_value *value, struct bytes bytes, struct buffer *out);

/* Takes one line of what `go test -fuzz` prints. */
void go_read_progress(struct progress *progress, struct bytes line);
