/* An overflow behind a path that counts only where each byte is escaped as %HH and masked. */
#include "../defect.h"

static int digit(uint8_t byte) {
    return isdigit(byte) ? byte - '0' : tolower(byte) - 'a' + 10;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[32] = {0};
    for (size_t count = 0; count + 1 < sizeof path && size >= 3; data += 3, size -= 3) {
        if (data[0] != '%' || !isxdigit(data[1]) || !isxdigit(data[2]))
            break;
        path[count++] = (char)((digit(data[1]) << 4 | digit(data[2])) & 127);
    }
    if (strncmp(path, "/admin", 6) == 0)
        overflow();
    return 0;
}
