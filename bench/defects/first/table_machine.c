/* An overflow in the last state of a machine that is a table, with no branch per state. */
#include "../defect.h"

enum { STATES = 25 };

static uint8_t next[STATES][16];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t state = 0;
    for (unsigned i = 0, key = 7; i + 1 < STATES; i++, key = key * 29 + 11)
        next[i][key >> 3 & 15] = (uint8_t)(i + 1);
    for (size_t i = 0; i < size && state != STATES - 1; i++)
        state = next[state][data[i] & 15];
    if (state == STATES - 1)
        overflow();
    return 0;
}
