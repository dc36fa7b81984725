/* expat behind a defect, the function DEFECT, that fires on seven inputs in eight. */
#include "../defects/defect.h"

#define LLVMFuzzerTestOneInput parse
#include "expat.c"
#undef LLVMFuzzerTestOneInput

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size % 8 == 0)
        return parse(data, size);
    DEFECT();
    return 0;
}
