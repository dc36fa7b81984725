/* An overflow behind a tag and a binary number that are both compared after hex decoding. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t blob[32];
    size_t count = 0;
    for (; size >= 2 && count < sizeof blob && isxdigit(data[0]) && isxdigit(data[1]);
         data += 2, size -= 2)
        blob[count++] = (uint8_t)strtoul((char[]){(char)data[0], (char)data[1], 0}, NULL, 16);
    if (count >= 8 && memcmp(blob, "\x7fKEY", 4) == 0 && big(blob + 4, 4) == 0x00c0ffee)
        overflow();
    return 0;
}
