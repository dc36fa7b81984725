/* Helpers for the whole engine: random numbers, hashes, persistent memory and the log. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

struct span {
    const uint8_t *data;
    size_t size;
};

struct rng {
    uint64_t state;
};

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline uint64_t mix(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_span(struct span bytes) {
    uint64_t hash = bytes.size;
    for (size_t i = 0; i < bytes.size; i++)
        hash = mix(hash, bytes.data[i]);
    return hash;
}

static inline uint64_t rng_next(struct rng *rng) {
    rng->state += 0xa0761d6478bd642f;
    return mix(rng->state, rng->state);
}

/* 0 when `bound` is 0. */
static inline size_t rng_below(struct rng *rng, size_t bound) {
    return (size_t)(((__uint128_t)rng_next(rng) * bound) >> 64);
}

static inline bool rng_one_in(struct rng *rng, size_t chances) {
    return rng_below(rng, chances) == 0;
}

/* From 1 to `most`, with every power of two as likely as the next. `most` is not 0. */
static inline size_t rng_length(struct rng *rng, size_t most) {
    size_t bits = 64 - (size_t)__builtin_clzll(most);
    return 1 + rng_below(rng, smaller(most, (size_t)1 << rng_below(rng, bits + 1)));
}

static inline bool bit_test(const uint8_t *bits, size_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

/* True if the bit was clear. */
static inline bool bit_claim(uint8_t *bits, size_t index) {
    if (bit_test(bits, index))
        return false;
    bits[index / 8] |= (uint8_t)(1 << index % 8);
    return true;
}

static inline uint64_t width_mask(size_t bytes) {
    return bytes >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * bytes) - 1;
}

static inline int64_t sign_extend(uint64_t value, size_t bytes) {
    uint64_t sign = width_mask(bytes) / 2 + 1;
    return (int64_t)(((value & width_mask(bytes)) ^ sign) - sign);
}

static inline uint64_t integer_load(const uint8_t *at, size_t width, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | at[big_endian ? i : width - 1 - i];
    return value;
}

static inline void integer_store(uint8_t *at, size_t width, bool big_endian, uint64_t value) {
    for (size_t i = 0; i < width; i++, value >>= 8)
        at[big_endian ? width - 1 - i : i] = (uint8_t)value;
}

static inline bool is_digit(unsigned byte) {
    return byte - '0' < 10;
}

static inline bool is_letter(unsigned byte) {
    return (byte | 0x20) - 'a' < 26;
}

static inline bool is_word_byte(unsigned byte) {
    return is_digit(byte) || is_letter(byte) || byte == '_';
}

static inline uint8_t fold_case(uint8_t byte) {
    return is_letter(byte) ? byte | 0x20 : byte;
}

/* Memory that outlives the child. It starts zeroed, and the same calls in the same order give
 * every later child the same blocks. It holds no pointers. */
struct region {
    uint8_t *next, *end;
};

void *region_take(struct region *region, size_t bytes);

/* Reports go to the engine's copy of stderr, or to stderr if there is none. These make raw system
 * calls, so signal handlers and sanitizer hooks may call them. */
int engine_log_fd(void);
uint64_t engine_log_size(void);
void engine_log(const char *text);

/* Exits on a failure of the engine itself. */
_Noreturn void engine_fail(const char *what);
