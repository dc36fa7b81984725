/* An overflow behind a number in hex text, read by a loop. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t colour = 0;
    if (size < 9 || data[0] != '#')
        return 0;
    for (size_t i = 1; i < 9; i++) {
        if (!isxdigit(data[i]))
            return 0;
        colour =
            colour << 4 | (uint32_t)(isdigit(data[i]) ? data[i] - '0' : (data[i] | 32) - 'a' + 10);
    }
    if (colour == 0x7fb3d59e)
        overflow();
    return 0;
}
