/* What the defect targets share. Each has one defect, which its first comment names. */
#ifndef FUZZGATE_BENCH_DEFECT_H
#define FUZZGATE_BENCH_DEFECT_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static volatile int64_t sink;

static inline uint64_t little(const uint8_t *at, size_t width) {
    uint64_t value = 0;
    while (width--)
        value = value << 8 | at[width];
    return value;
}

static inline uint64_t big(const uint8_t *at, size_t width) {
    uint64_t value = 0;
    while (width--)
        value = value << 8 | *at++;
    return value;
}

/* The start of the input as a C string. */
static inline char *as_text(char *text, size_t capacity, const uint8_t *data, size_t size) {
    size = size < capacity ? size : capacity - 1;
    memcpy(text, data, size);
    text[size] = '\0';
    return text;
}

/* A write past a heap block, which only a sanitizer sees. */
static inline void overflow(void) {
    volatile size_t size = 8;
    volatile char *block = malloc(size);
    block[size] = 1;
    free((void *)block);
}

#endif
