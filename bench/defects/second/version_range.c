/* An overflow for one version, whose decimal parts are compared as a whole. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[48], *at = as_text(text, sizeof text, data, size);
    if (*at++ != 'v')
        return 0;
    unsigned long major = strtoul(at, &at, 10);
    if (*at++ != '.')
        return 0;
    unsigned long minor = strtoul(at, &at, 10);
    if (minor < 1000 && major * 1000 + minor == 317042 && strcmp(at, "-rc") == 0)
        overflow();
    return 0;
}
