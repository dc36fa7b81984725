#include "quantise.h"

#include <math.h>
#include <string.h>

typedef float four_floats __attribute__((vector_size(16)));
typedef int32_t four_ints __attribute__((vector_size(16)));

struct block quantise(const float weights[BLOCK_WEIGHTS]) {
    struct block block = {weights[0], 0, {0}};
    float greatest = weights[0];
    for (int i = 1; i < BLOCK_WEIGHTS; i++) {
        block.least = fminf(block.least, weights[i]);
        greatest = fmaxf(greatest, weights[i]);
    }
    block.step = (greatest - block.least) / 3;
    for (int i = 0; block.step > 0 && i < BLOCK_WEIGHTS; i++)
        block.codes[i / 4] |=
            (uint8_t)(lroundf((weights[i] - block.least) / block.step) << i % 4 * 2);
    return block;
}

void restore_scalar(const struct block *block, float weights[BLOCK_WEIGHTS]) {
    for (int i = 0; i < BLOCK_WEIGHTS; i++)
        weights[i] =
            (float)(block->least + (double)block->step * (block->codes[i / 4] >> i % 4 * 2 & 3));
}

void restore_vector(const struct block *block, float weights[BLOCK_WEIGHTS]) {
    for (size_t i = 0; i < sizeof block->codes; i++) {
        four_ints codes = block->codes[i] >> (four_ints){0, 2, 4, 6} & 3;
        four_floats restored =
            __builtin_convertvector(codes, four_floats) * block->step + block->least;
        memcpy(weights + 4 * i, &restored, sizeof restored);
    }
}
