/* An overflow behind an option that is known only by its djb2 hash, without case. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t hash = 5381;
    size_t at = 2;
    if (size < 3 || data[0] != '-' || data[1] != '-')
        return 0;
    for (; at < size && data[at] != '='; at++)
        hash = hash * 33 + (uint32_t)tolower(data[at]);
    if (hash == 0x0c3c8b5b && size - at == 3 && data[at + 1] == 'n' && data[at + 2] == 'o')
        overflow();
    return 0;
}
