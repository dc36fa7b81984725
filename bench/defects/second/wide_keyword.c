/* An overflow behind a keyword in UTF-16 that a loop matches without case. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char name[] = "encryptedpackage";
    size_t matched = 0;
    if (size < 2 || little(data, 2) != 0xfeff)
        return 0;
    for (size_t at = 2; at + 2 <= size && name[matched]; at += 2, matched++) {
        unsigned unit = (unsigned)little(data + at, 2);
        if ((unit >= 'A' && unit <= 'Z' ? unit + 32 : unit) != (unsigned)name[matched])
            break;
    }
    if (!name[matched])
        overflow();
    return 0;
}
