#include <stdint.h>
#include <stdlib.h>

static volatile int sink;

__attribute__((noinline)) static void peek(const uint8_t *data, size_t at) {
    sink = data[at]; /* trusts its caller */
}

__attribute__((noinline)) static void name(const uint8_t *data) {
    peek(data, 1);
}

__attribute__((noinline)) static void value(const uint8_t *data) {
    peek(data, 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 1 && data[0] == 'a')
        name(data);
    if (size == 1 && data[0] == 'b')
        value(data);
    if (size > 1)
        sink = 1;
    return 0;
}
