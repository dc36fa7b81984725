/* A block leaks when its count of references wraps, on the path that every input takes. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *volatile block = malloc(8);
    uint8_t references = 1;
    for (size_t i = 0; i < size; i++)
        references += data[i] >> 7;
    for (; references; references--)
        if (references == 1)
            free(block);
    block = NULL;
    return 0;
}
