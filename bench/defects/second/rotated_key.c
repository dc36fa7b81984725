/* An overflow behind a field that is masked, rotated and offset. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 9 || data[0] != 'K')
        return 0;
    uint64_t key = little(data + 1, 8) ^ 0x5bd1e9955bd1e995;
    key = (key << 17 | key >> 47) + 0x1234567;
    if (key == 0x0badc0ffee0ddf00)
        overflow();
    return 0;
}
