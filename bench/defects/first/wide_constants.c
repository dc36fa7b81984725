/* An overflow behind constants of eight, three and six bytes, in both orders. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 20 || little(data, 8) != 0x1a0a0d474e50fe89)
        return 0;
    if (big(data + 9, 3) != 0xc0ffee)
        return 0;
    if (big(data + 13, 6) == 0x0242ac110007)
        overflow();
    return 0;
}
