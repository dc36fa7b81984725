#include <stdint.h>
#include <stdlib.h>

static volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 1 && data[0] == 'a')
        abort();
    if (size == 1 && data[0] == 'b')
        __builtin_trap();
    if (size > 1)
        sink = 1;
    return 0;
}
