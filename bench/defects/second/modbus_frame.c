/* An overflow behind a CRC-16 at the end of a frame. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint16_t crc = 0xffff;
    if (size < 9 || size > 256)
        return 0;
    for (size_t i = 0; i < size - 2; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xa001 : crc >> 1;
    }
    if (crc != little(data + size - 2, 2) || data[1] != 0x10 || data[6] != size - 9)
        return 0;
    if (big(data + 2, 2) == 40001 && big(data + 4, 2) * 2 > 246)
        overflow();
    return 0;
}
