/* An overflow once twenty flags are set, each of which needs the one before; no branch shows them.
 */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t flags = 1;
    for (size_t i = 0; i < size && i < 64; i++) {
        unsigned bit = (data[i] * 7U + 3) % 32;
        flags |= (flags >> bit & 1) << (bit + 1) % 32;
    }
    if ((flags & 0xfffff) == 0xfffff)
        overflow();
    return 0;
}
