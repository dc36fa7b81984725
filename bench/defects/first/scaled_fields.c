/* An overflow behind fields that are scaled, offset and masked before the compare. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 14 || (uint32_t)little(data, 4) / 1000 + 17 != 86417)
        return 0;
    if ((big(data + 4, 4) >> 5 & 0x3fffff) != 0x2abcde)
        return 0;
    if (big(data + 8, 2) * 1440 + little(data + 10, 4) / 60 == 29000123)
        overflow();
    return 0;
}
