/* An overflow for one size in hex text, after an ordinary chunk. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[256], *at = as_text(text, sizeof text, data, size), *end;
    unsigned long first = strtoul(at, &end, 16);
    if (end == at || strncmp(end, "\r\n", 2) != 0 || first == 0 || first > strlen(end + 2))
        return 0;
    if (strtoul(end + 2 + first, NULL, 16) == 0xfffffff3a0)
        overflow();
    return 0;
}
