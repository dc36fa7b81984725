/* An overflow behind a keyword of which the program holds only the FNV-1a hash. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t hash = 2166136261U;
    size_t at = 0;
    for (; at < size && data[at] != ' '; at++)
        hash = (hash ^ data[at]) * 16777619;
    switch (hash) {
    case 0x540ca757:
        sink = 1;
        break;
    case 0xc6270703:
        sink = 2;
        break;
    case 0x67c2444a:
        if (at + 1 < size && data[at + 1] == '*')
            overflow();
    }
    return 0;
}
