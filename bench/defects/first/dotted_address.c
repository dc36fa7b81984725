/* An overflow for one network, whose four decimal parts are joined before the compare. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t address = 0;
    size_t at = 0;
    for (int part = 0; part < 4; part++) {
        uint32_t value = 0;
        size_t start = at;
        while (at < size && at < start + 3 && isdigit(data[at]))
            value = value * 10 + (data[at++] - '0');
        if (at == start || value > 255 || (part < 3 && (at == size || data[at++] != '.')))
            return 0;
        address = address << 8 | value;
    }
    if ((address & 0xfffffff0) == 0xc6336470)
        overflow();
    return 0;
}
