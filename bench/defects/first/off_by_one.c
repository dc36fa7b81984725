/* The terminator falls outside the buffer when a name has exactly 211 bytes. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 3 || data[0] != 'N')
        return 0;
    size_t length = little(data + 1, 2);
    if (length > 211 || length > size - 3)
        return 0;
    volatile char *name = malloc(211);
    memcpy((void *)name, data + 3, length);
    name[length] = '\0';
    free((void *)name);
    return 0;
}
