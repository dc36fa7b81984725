/* A fixed stack overflows at 300 levels of brackets that all have to be closed. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t depth = 0, deepest = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '[')
            depth++;
        else if (data[i] == ']' && depth)
            depth--;
        else if (!isdigit(data[i]))
            return 0;
        deepest = depth > deepest ? depth : deepest;
    }
    if (depth)
        return 0;
    volatile int *levels = malloc(300 * sizeof *levels);
    for (size_t i = 0; i < deepest; i++)
        levels[i] = 0;
    free((void *)levels);
    return 0;
}
