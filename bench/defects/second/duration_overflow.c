/* A number of days in text overflows when it is turned into seconds, after its range check. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[32], *end;
    if (size < 3 || data[0] != 'P')
        return 0;
    long days = strtol(as_text(text, sizeof text, data + 1, size - 1), &end, 10);
    if (days < 0 || days > 24856 || *end != 'D')
        return 0;
    int seconds = (int)days * 86400;
    sink = seconds;
    return 0;
}
