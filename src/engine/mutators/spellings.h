/* Encodings in which an input can hold a number or a string of bytes. */
#pragma once

#include "engine/basics.h"

enum { SPELLING_MAX_BYTES = 32 };

enum spelling {
    SPELLING_LITTLE,
    SPELLING_BIG,
    SPELLING_UNSIGNED, /* from here on the size depends on the value */
    SPELLING_SIGNED,
    SPELLING_HEX,
    SPELLING_UPPER_HEX,
    SPELLING_OCTAL,
    SPELLING_VARINT, /* seven bits a byte, lowest first */
    SPELLING_ZIGZAG,
    SPELLING_BIG_VARINT,
    SPELLING_UTF8,
    SPELLING_COUNT
};

/* Writes the low `width` bytes of `value`. Returns the size, or 0 if it has no such spelling. */
size_t spell(enum spelling spelling, uint64_t value, size_t width, uint8_t *out);

/* Reads a number of a variable-size spelling from the start of `bytes`. Returns its size, or 0. */
size_t spelling_read(enum spelling spelling, struct span bytes, uint64_t *value);

static inline bool matches_folded(const uint8_t *at, struct span pattern) {
    for (size_t i = 0; i < pattern.size; i++)
        if (fold_case(at[i]) != fold_case(pattern.data[i]))
            return false;
    return true;
}

/* The float or double that has these bits. */
static inline double real_of(uint64_t bits, size_t width) {
    float narrow;
    double wide;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == 4 ? narrow : wide;
}

/* The shortest decimal text that reads back as `value`, a float if `width` is 4. */
size_t spell_real(double value, size_t width, uint8_t *out);

enum encoding {
    ENCODING_NONE,
    ENCODING_HEX,
    ENCODING_UPPER_HEX,
    ENCODING_BASE64,
    ENCODING_UTF16,
    ENCODING_COUNT
};

/* `out` has room for twice `bytes.size`, and four more. Base64 is written without padding. */
size_t encode(enum encoding encoding, struct span bytes, uint8_t *out);
