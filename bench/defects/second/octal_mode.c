/* An overflow behind two numbers in octal text of fixed width. */
#include "../defect.h"

static long octal(const uint8_t *at, size_t width) {
    long value = 0;
    for (size_t i = 0; i < width; i++) {
        if (at[i] < '0' || at[i] > '7')
            return -1;
        value = value * 8 + (at[i] - '0');
    }
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= 20 && octal(data, 7) == 0104755 && octal(data + 8, 11) == 1073741831)
        overflow();
    return 0;
}
