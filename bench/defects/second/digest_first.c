/* An overflow behind a 16-byte digest that stands before the body it covers. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t digest[2] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b};
    if (size < 28)
        return 0;
    for (size_t i = 16; i < size; i++) {
        digest[0] = (digest[0] ^ data[i]) * 0x9e3779b97f4a7c15 + (digest[1] >> 31);
        digest[1] = (digest[1] + digest[0]) * 0xc2b2ae3d27d4eb4f ^ digest[0] >> 29;
    }
    if (memcmp(digest, data, 16) != 0)
        return 0;
    if (memcmp(data + 16, "firmware", 8) == 0 && little(data + 24, 4) == 0x08004000)
        overflow();
    return 0;
}
