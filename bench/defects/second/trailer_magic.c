/* An overflow behind constants of five and seven bytes that are counted from the input's end. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 30 || big(data + size - 5, 5) != 0x504b050699)
        return 0;
    if (little(data + size - 14, 7) == 0x13579bdf02468a && data[0] == data[size - 6] + 1)
        overflow();
    return 0;
}
