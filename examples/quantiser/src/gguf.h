/* Reads the header of a GGUF file, versions 2 and 3. */
#ifndef GGUF_H
#define GGUF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gguf_header {
    uint32_t version, alignment;
    uint64_t tensors, pairs, elements;
    size_t size, data_offset; /* of the header; and that, aligned */
};

bool gguf_read_header(const uint8_t *file, size_t size, struct gguf_header *header);

#endif
