/* A repeated key leaks the earlier value, on the path that every record takes. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *volatile values[4096] = {0};
    size_t keys[8], count = 0;
    for (; size >= 3 && count < 8; data += 3, size -= 3) {
        keys[count] = big(data, 2) % 4096;
        values[keys[count++]] = malloc(1U + data[2]);
    }
    while (count--) {
        free(values[keys[count]]);
        values[keys[count]] = NULL;
    }
    return 0;
}
