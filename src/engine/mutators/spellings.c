#include "engine/mutators/spellings.h"

#include <stdio.h>
#include <stdlib.h>

static const char lower_digits[] = "0123456789abcdef", upper_digits[] = "0123456789ABCDEF";

static size_t spell_digits(uint64_t value, unsigned base, const char *digits, uint8_t *out) {
    size_t size = 0;
    for (uint64_t rest = value; size == 0 || rest; rest /= base)
        size++;
    for (size_t i = size; i-- > 0; value /= base)
        out[i] = (uint8_t)digits[value % base];
    return size;
}

static size_t spell_varint(uint64_t value, bool big_endian, uint8_t *out) {
    size_t size = value ? (size_t)(70 - __builtin_clzll(value)) / 7 : 1;
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)((value >> 7 * (big_endian ? size - 1 - i : i) & 0x7f) |
                           (i + 1 < size ? 0x80 : 0));
    return size;
}

static size_t spell_utf8(uint64_t value, uint8_t *out) {
    if (value < 0x80 || value > 0x1fffff)
        return 0;
    size_t size = value < 0x800 ? 2 : value < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, value >>= 6)
        out[i] = (uint8_t)(0x80 | (value & 0x3f));
    out[0] = (uint8_t)(0xff00 >> size | value);
    return size;
}

size_t spell(enum spelling spelling, uint64_t value, size_t width, uint8_t *out) {
    int64_t with_sign = sign_extend(value, width);
    value &= width_mask(width);
    switch (spelling) {
    case SPELLING_LITTLE:
    case SPELLING_BIG:
        integer_store(out, width, spelling == SPELLING_BIG, value);
        return width;
    case SPELLING_SIGNED:
        if (with_sign >= 0)
            return spell_digits(value, 10, lower_digits, out);
        out[0] = '-';
        return 1 + spell_digits(-(uint64_t)with_sign, 10, lower_digits, out + 1);
    case SPELLING_UNSIGNED:
        return spell_digits(value, 10, lower_digits, out);
    case SPELLING_HEX:
        return spell_digits(value, 16, lower_digits, out);
    case SPELLING_UPPER_HEX:
        return spell_digits(value, 16, upper_digits, out);
    case SPELLING_OCTAL:
        return spell_digits(value, 8, lower_digits, out);
    case SPELLING_VARINT:
    case SPELLING_BIG_VARINT:
        return spell_varint(value, spelling == SPELLING_BIG_VARINT, out);
    case SPELLING_ZIGZAG:
        return spell_varint((uint64_t)with_sign << 1 ^ (with_sign < 0 ? UINT64_MAX : 0), false,
                            out);
    default:
        return spell_utf8(value, out);
    }
}

static size_t read_digits(struct span bytes, unsigned base, uint64_t *value) {
    size_t size = 0;
    for (; size < bytes.size; size++) {
        uint8_t byte = bytes.data[size];
        unsigned digit = is_digit(byte)    ? (unsigned)byte - '0'
                         : is_letter(byte) ? (byte | 0x20U) - 'a' + 10
                                           : base;
        if (digit >= base)
            break;
        *value = *value * base + digit;
    }
    return size;
}

static size_t read_varint(struct span bytes, bool big_endian, uint64_t *value) {
    for (size_t i = 0; i < smaller(bytes.size, 10); i++) {
        uint64_t bits = bytes.data[i] & 0x7f;
        *value = big_endian ? *value << 7 | bits : *value | bits << 7 * i;
        if (bytes.data[i] < 0x80)
            return i + 1;
    }
    return 0;
}

size_t spelling_read(enum spelling spelling, struct span bytes, uint64_t *value) {
    *value = 0;
    size_t size;
    switch (spelling) {
    case SPELLING_SIGNED:
        if (bytes.size < 2 || bytes.data[0] != '-')
            return read_digits(bytes, 10, value);
        size = read_digits((struct span){bytes.data + 1, bytes.size - 1}, 10, value);
        *value = -*value;
        return size ? size + 1 : 0;
    case SPELLING_UNSIGNED:
        return read_digits(bytes, 10, value);
    case SPELLING_HEX:
    case SPELLING_UPPER_HEX:
        return read_digits(bytes, 16, value);
    case SPELLING_OCTAL:
        return read_digits(bytes, 8, value);
    case SPELLING_VARINT:
    case SPELLING_BIG_VARINT:
        return read_varint(bytes, spelling == SPELLING_BIG_VARINT, value);
    case SPELLING_ZIGZAG:
        size = read_varint(bytes, false, value);
        *value = *value >> 1 ^ -(*value & 1);
        return size;
    default:
        return 0;
    }
}

size_t spell_real(double value, size_t width, uint8_t *out) {
    char *text = (char *)out;
    int size = 0;
    for (int digits = 6; digits <= 17; digits++) {
        size = snprintf(text, SPELLING_MAX_BYTES, "%.*g", digits, value);
        double back = strtod(text, NULL);
        if (width == 4 ? (float)back == (float)value : back == value)
            break;
    }
    return size > 0 && size < SPELLING_MAX_BYTES ? (size_t)size : 0;
}

static size_t encode_base64(struct span bytes, uint8_t *out) {
    size_t size = (bytes.size * 8 + 5) / 6;
    for (size_t i = 0; i < size; i++) {
        size_t at = i * 6 / 8;
        unsigned pair =
            (unsigned)bytes.data[at] << 8 | (at + 1 < bytes.size ? bytes.data[at + 1] : 0);
        unsigned digit = pair >> (10 - i * 6 % 8) & 63;
        out[i] = (uint8_t)(digit < 26    ? 'A' + digit
                           : digit < 52  ? 'a' + digit - 26
                           : digit < 62  ? '0' + digit - 52
                           : digit == 62 ? '+'
                                         : '/');
    }
    return size;
}

size_t encode(enum encoding encoding, struct span bytes, uint8_t *out) {
    if (encoding == ENCODING_BASE64)
        return encode_base64(bytes, out);
    if (encoding == ENCODING_NONE) {
        memcpy(out, bytes.data, bytes.size);
        return bytes.size;
    }
    const char *digits = encoding == ENCODING_HEX ? lower_digits : upper_digits;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        out[2 * i] = encoding == ENCODING_UTF16 ? byte : (uint8_t)digits[byte >> 4];
        out[2 * i + 1] = encoding == ENCODING_UTF16 ? 0 : (uint8_t)digits[byte & 15];
    }
    return 2 * bytes.size;
}
