/* An overflow behind a header whose words, with the checksum among them, add up to all ones. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t sum = 0;
    if (size < 20 || data[0] != 0x45 || big(data + 2, 2) != size)
        return 0;
    for (size_t i = 0; i < 20; i += 2)
        sum += (uint32_t)big(data + i, 2);
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    if (sum != 0xffff)
        return 0;
    if (data[9] == 132 && big(data + 16, 4) == 0xe00000fb)
        overflow();
    return 0;
}
