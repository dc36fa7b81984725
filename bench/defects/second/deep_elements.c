/* The stack of open elements overflows at 200 levels of matching tags. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    volatile uint8_t *open = malloc(200);
    size_t depth = 0;
    for (size_t at = 0; at + 3 <= size && data[at] == '<';) {
        if (isalpha(data[at + 1]) && data[at + 2] == '>') {
            open[depth++] = data[at + 1];
            at += 3;
        } else if (at + 4 <= size && depth && data[at + 1] == '/' &&
                   data[at + 2] == open[depth - 1]) {
            depth--;
            at += 4;
        } else {
            break;
        }
    }
    free((void *)open);
    return 0;
}
