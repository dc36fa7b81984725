/* An overflow behind a tag that is found through an offset in the header. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 8 || memcmp(data, "II*", 4) != 0)
        return 0;
    size_t offset = little(data + 4, 4);
    if (offset < 8 || offset + 12 > size)
        return 0;
    const uint8_t *entry = data + offset;
    if (little(entry, 2) == 0x8769 && little(entry + 2, 2) == 13 &&
        little(entry + 8, 4) == 0xdeadc0de)
        overflow();
    return 0;
}
