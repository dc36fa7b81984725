/* An overflow four boxes deep, each with a size that counts its own header. */
#include "../defect.h"

static void read_boxes(const uint8_t *data, size_t size, size_t depth) {
    static const char *const path[] = {"moov", "trak", "mdia", "hdlr"};
    while (size >= 8) {
        size_t length = big(data, 4);
        if (length < 8 || length > size)
            return;
        if (memcmp(data + 4, path[depth], 4) == 0) {
            if (depth < 3)
                read_boxes(data + 8, length - 8, depth + 1);
            else if (length >= 12 && memcmp(data + 8, "soun", 4) == 0)
                overflow();
        }
        data += length;
        size -= length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_boxes(data, size, 0);
    return 0;
}
