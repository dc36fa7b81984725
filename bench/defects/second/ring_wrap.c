/* A ring of 97 slots wraps one late, at one sum of its start and its count. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4 || data[0] != 'R')
        return 0;
    unsigned slot = (unsigned)big(data + 1, 2) % 9700 + data[3] % 3;
    volatile char *ring = malloc(97);
    ring[slot == 9701 ? 97 : slot % 97] = 1;
    free((void *)ring);
    return 0;
}
