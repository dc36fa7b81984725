/* An overflow where the ratio of two big-endian floats lies in a narrow range. */
#include "../defect.h"

static float real(const uint8_t *at) {
    uint32_t bits = (uint32_t)big(at, 4);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 8 || !(real(data + 4) >= 1 && real(data + 4) <= 5000))
        return 0;
    float ratio = real(data) / real(data + 4);
    if (ratio > 1.7777F && ratio < 1.7779F)
        overflow();
    return 0;
}
