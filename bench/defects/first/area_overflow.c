/* A signed product overflows, for large sizes that pass the checks. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 8 || memcmp(data, "IMG", 3) != 0)
        return 0;
    int width = (int)big(data + 3, 2), height = (int)big(data + 5, 2), depth = data[7];
    if (width > 23200 || height > 23200 || depth > 4)
        return 0;
    int bytes = width * height * depth;
    sink = bytes;
    return 0;
}
