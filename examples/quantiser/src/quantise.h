/* Weights in two bits each: four even steps from a block's least weight to its greatest. */
#ifndef QUANTISE_H
#define QUANTISE_H

#include <stdint.h>

enum { BLOCK_WEIGHTS = 32 };

struct block {
    float least, step;
    uint8_t codes[BLOCK_WEIGHTS / 4];
};

struct block quantise(const float weights[BLOCK_WEIGHTS]);
void restore_scalar(const struct block *block, float weights[BLOCK_WEIGHTS]);
void restore_vector(const struct block *block, float weights[BLOCK_WEIGHTS]);

#endif
