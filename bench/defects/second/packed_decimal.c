/* An overflow behind an amount in packed decimal digits. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t amount = 0;
    if (size < 7 || data[0] != 0x9f)
        return 0;
    for (size_t i = 1; i < 7; i++) {
        if (data[i] >> 4 > 9 || (data[i] & 15) > 9)
            return 0;
        amount = amount * 100 + (uint64_t)(data[i] >> 4) * 10 + (data[i] & 15);
    }
    if (amount == 429496729612)
        overflow();
    return 0;
}
