#include "gguf.h"

#include <string.h>

enum { TYPE_UINT32 = 4, TYPE_STRING = 8, TYPE_ARRAY = 9, TYPE_COUNT = 13 };
enum { MAX_DIMENSIONS = 4, MAX_NESTING = 8, USUAL_ALIGNMENT = 32 };

struct reader {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static const uint8_t *take(struct reader *in, uint64_t size) {
    in->failed |= size > in->left;
    if (in->failed)
        return NULL;
    in->at += size;
    in->left -= size;
    return in->at - size;
}

static uint64_t take_number(struct reader *in, size_t size) {
    const uint8_t *bytes = take(in, size);
    uint64_t number = 0;
    while (bytes && size)
        number = number << 8 | bytes[--size];
    return number;
}

static void skip_value(struct reader *in, uint64_t type, int depth) {
    static const uint8_t sizes[TYPE_COUNT] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (type >= TYPE_COUNT || depth > MAX_NESTING) {
        in->failed = true;
    } else if (type == TYPE_ARRAY) {
        uint64_t inner = take_number(in, 4);
        for (uint64_t count = take_number(in, 8); count && !in->failed; count--)
            skip_value(in, inner, depth + 1);
    } else {
        take(in, type == TYPE_STRING ? take_number(in, 8) : sizes[type]);
    }
}

static void read_pair(struct reader *in, struct gguf_header *header) {
    static const char wanted[] = "general.alignment";
    uint64_t size = take_number(in, 8);
    const uint8_t *key = take(in, size);
    uint64_t type = take_number(in, 4);
    if (key && size == strlen(wanted) && memcmp(key, wanted, size) == 0 && type == TYPE_UINT32)
        header->alignment = (uint32_t)take_number(in, 4);
    else
        skip_value(in, type, 0);
}

static void read_tensor(struct reader *in, struct gguf_header *header) {
    skip_value(in, TYPE_STRING, 0);
    uint64_t elements = 1, dimensions = take_number(in, 4);
    in->failed |= dimensions > MAX_DIMENSIONS;
    for (; dimensions && !in->failed; dimensions--)
        in->failed |= __builtin_mul_overflow(elements, take_number(in, 8), &elements);
    take(in, 4); /* its type */
    uint64_t offset = take_number(in, 8);
    in->failed |= offset % header->alignment ||
                  __builtin_add_overflow(header->elements, elements, &header->elements);
}

bool gguf_read_header(const uint8_t *file, size_t size, struct gguf_header *header) {
    struct reader in = {file, size, false};
    const uint8_t *magic = take(&in, 4);
    *header = (struct gguf_header){(uint32_t)take_number(&in, 4), USUAL_ALIGNMENT};
    if (!magic || memcmp(magic, "GGUF", 4) != 0 || header->version < 2 || header->version > 3)
        return false;
    header->tensors = take_number(&in, 8);
    header->pairs = take_number(&in, 8);
    for (uint64_t i = 0; i < header->pairs && !in.failed; i++)
        read_pair(&in, header);
    if (header->alignment == 0 || header->alignment % 8)
        return false;
    for (uint64_t i = 0; i < header->tensors && !in.failed; i++)
        read_tensor(&in, header);
    header->size = size - in.left;
    header->data_offset =
        (header->size + header->alignment - 1) / header->alignment * header->alignment;
    return !in.failed;
}
