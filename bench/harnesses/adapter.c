/* Stands between a harness and the two peers that would miss bugs without it. LibAFL's inputs are
 * not in ASan's heap, and honggfuzz ends the process if a harness rejects an input. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#undef LLVMFuzzerTestOneInput
int adapted_harness(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
#ifdef FOR_HONGGFUZZ
    adapted_harness(data, size);
    return 0;
#else
    uint8_t *copy = malloc(size);
    memcpy(copy, data, size);
    int result = adapted_harness(copy, size);
    free(copy);
    return result;
#endif
}
