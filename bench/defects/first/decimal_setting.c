/* An overflow behind two numbers in decimal text. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[128], *at = as_text(text, sizeof text, data, size);
    if (strncmp(at, "port=", 5) != 0 || strtol(at + 5, &at, 10) != 48213 || *at++ != ',')
        return 0;
    if (strtoll(at, NULL, 10) == -7340032123)
        overflow();
    return 0;
}
