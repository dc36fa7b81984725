/* An overflow behind three keywords that a loop matches without case. */
#include "../defect.h"

static bool take(const uint8_t **at, const uint8_t *end, const char *word) {
    const uint8_t *next = *at;
    while (next < end && *next == ' ')
        next++;
    for (; *word; word++, next++)
        if (next == end || (*next >= 'a' && *next <= 'z' ? *next - 32 : *next) != *word)
            return false;
    *at = next;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    if (take(&data, end, "SELECT") || take(&data, end, "INSERT"))
        sink = 1;
    else if (take(&data, end, "ROLLBACK") && take(&data, end, "TRANSACTION") &&
             take(&data, end, "SAVEPOINT"))
        overflow();
    return 0;
}
