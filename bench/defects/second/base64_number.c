/* An overflow behind a binary number inside URL-safe base64. */
#include "../defect.h"

static int sextet(uint8_t byte) {
    if (isupper(byte) || islower(byte))
        return isupper(byte) ? byte - 'A' : byte - 'a' + 26;
    return isdigit(byte) ? byte - '0' + 52 : byte == '-' ? 62 : byte == '_' ? 63 : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t bits = 0;
    if (size < 10 || data[0] != 'e' || data[1] != '.')
        return 0;
    for (size_t i = 2; i < 10; i++) {
        if (sextet(data[i]) < 0)
            return 0;
        bits = bits << 6 | (uint64_t)sextet(data[i]);
    }
    if (bits >> 8 == 0x01fe6b28a7)
        overflow();
    return 0;
}
