/* An overflow inside a checksummed frame inside a checksummed packet. */
#include "../defect.h"

static uint32_t adler(const uint8_t *at, size_t size) {
    uint32_t a = 1, b = 0;
    while (size--) {
        a = (a + *at++) % 65521;
        b = (b + a) % 65521;
    }
    return b << 16 | a;
}

static uint16_t rotating_sum(const uint8_t *at, size_t size) {
    uint16_t sum = 0x1d0f;
    while (size--)
        sum = (uint16_t)((sum << 3 | sum >> 13) + *at++);
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 10 || little(data, 2) != size - 6 ||
        adler(data + 2, size - 6) != little(data + size - 4, 4))
        return 0;
    const uint8_t *frame = data + 2;
    if (frame[0] + 3U > size - 6 || rotating_sum(frame + 3, frame[0]) != big(frame + 1, 2))
        return 0;
    if (frame[0] >= 9 && memcmp(frame + 3, "RESET", 5) == 0 && big(frame + 8, 4) == 0xfeedface)
        overflow();
    return 0;
}
