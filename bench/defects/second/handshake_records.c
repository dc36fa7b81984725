/* A use after free that takes six records with lengths in the right order. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t order[] = {0x01, 0x0b, 0x10, 0x14};
    uint8_t *key = NULL, *resumed = NULL;
    size_t step = 0;
    for (; size >= 2 && data[1] + 2U <= size; size -= data[1] + 2U, data += data[1] + 2) {
        if (step < 4 && data[0] == order[step] && data[1] >= 2) {
            if (++step == 4)
                resumed = key = calloc(32, 1);
        } else if (data[0] == 0x15 && key) {
            free(key);
            key = NULL;
        } else if (data[0] == 0x17 && resumed && data[1] == 5) {
            sink = resumed[0];
        }
    }
    free(key);
    return 0;
}
