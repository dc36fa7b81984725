/* An overflow behind a name that is compared after base64 decoding. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char plain[64];
    size_t count = 0;
    uint32_t group = 0, bits = 0;
    if (size < 6 || memcmp(data, "Basic ", 6) != 0)
        return 0;
    for (size_t i = 6; i < size && count < sizeof plain; i++) {
        const char *digit = data[i] ? strchr(digits, data[i]) : NULL;
        if (!digit)
            break;
        group = group << 6 | (uint32_t)(digit - digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            plain[count++] = (char)(group >> bits);
        }
    }
    if (count >= 14 && memcmp(plain, "operator:guest", 14) == 0)
        overflow();
    return 0;
}
