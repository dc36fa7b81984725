/* An overflow on one date and time, which is read with sscanf. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[64];
    int year, month, day, hour, minute;
    if (sscanf(as_text(text, sizeof text, data, size), "%4d-%2d-%2dT%2d:%2d", &year, &month, &day,
               &hour, &minute) != 5)
        return 0;
    if (year == 2038 && month == 1 && day == 19 && hour * 60 + minute == 194)
        overflow();
    return 0;
}
