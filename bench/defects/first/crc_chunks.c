/* A short chunk is read as a whole one, behind lengths and CRCs. */
#include "../defect.h"

static uint32_t crc32(const uint8_t *at, size_t size) {
    uint32_t crc = ~0U;
    while (size--) {
        crc ^= *at++;
        for (int i = 0; i < 8; i++)
            crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
    }
    return ~crc;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t width = 0;
    while (size >= 12) {
        size_t length = big(data, 4);
        if (length > size - 12 || crc32(data + 4, length + 4) != big(data + 8 + length, 4))
            return 0;
        if (memcmp(data + 4, "HEAD", 4) == 0 && length >= 4)
            width = big(data + 8, 4);
        if (memcmp(data + 4, "ROWS", 4) == 0 && width == 640)
            overflow();
        data += length + 12;
        size -= length + 12;
    }
    return 0;
}
