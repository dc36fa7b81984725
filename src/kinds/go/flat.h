/* The flat form of a test's arguments, which the native engine mutates and overlay/arguments.go
 * reads. First come the numbers, little-endian, with zeros for missing bytes. Then come the texts:
 * each but the last ends in a separator, which an edit inside a text leaves in place. An input
 * that lacks a separator is rejected. So the flat form of one []byte or string is its bytes. */
#pragma once

#include "base/memory.h"

struct go_arguments {
    const struct go_type **items;
    size_t count, capacity;
};

/* Reads the names of types, with spaces between them. None if one is unknown. */
struct go_arguments go_arguments_parse(struct arena *arena, struct bytes names);

/* False if the file does not hold these arguments, or spells one in a rare way. A file that is not
 * in Go's format is one []byte. */
bool go_flat_from_file(struct go_arguments arguments, struct bytes file, struct buffer *flat);

/* What `flat` lacks is zero or empty. */
void go_flat_to_file(struct go_arguments arguments, struct bytes flat, struct buffer *file);
