/* An overflow behind a float and a double that must each lie in a narrow range. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    float gain;
    double latitude;
    if (size < 12)
        return 0;
    memcpy(&gain, data, 4);
    memcpy(&latitude, data + 4, 8);
    if (gain > 0.70710F && gain < 0.70712F && latitude * 60 > 3088.6 && latitude * 60 < 3088.7)
        overflow();
    return 0;
}
