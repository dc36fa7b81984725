/* An overflow behind a time that is a varint with its high bits first, divided by the tempo. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t ticks = 0;
    size_t at = 4;
    if (size < 6 || memcmp(data, "MTrk", 4) != 0)
        return 0;
    do
        ticks = ticks << 7 | (data[at] & 127);
    while (data[at++] & 128 && at < size && at < 8);
    if (ticks / 96 == 1234567 && at < size && data[at] == 0xff)
        overflow();
    return 0;
}
