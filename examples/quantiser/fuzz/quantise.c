#include "quantise.h"

#include <fuzzgate.h>
#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzzgate_data in = {data, size};
    float weights[BLOCK_WEIGHTS], scalar[BLOCK_WEIGHTS], vector[BLOCK_WEIGHTS], worst = 0;
    for (int i = 0; i < BLOCK_WEIGHTS; i++)
        weights[i] = (float)fuzzgate_take_real(&in, -8, 8);
    struct block block = quantise(weights);
    restore_scalar(&block, scalar);
    restore_vector(&block, vector);
    fuzzgate_check_floats("the two paths agree", scalar, vector, BLOCK_WEIGHTS, 1e-5);
    for (int i = 0; i < BLOCK_WEIGHTS; i++)
        worst = fmaxf(worst, fabsf(scalar[i] - weights[i]));
    /* No weight is more than half a step off, which is a sixth of the range. */
    if (block.step > 1e-3F)
        fuzzgate_metric("accuracy", 1 - worst / (3 * block.step));
    return 0;
}
