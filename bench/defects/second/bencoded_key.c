/* An overflow behind a key and a value in text, each after its length in decimal. */
#include "../defect.h"

static bool take(const uint8_t **at, const uint8_t *end, const char *wanted) {
    size_t length = 0;
    while (*at < end && isdigit(**at) && length < 1000)
        length = length * 10 + (*(*at)++ - '0');
    if (*at == end || *(*at)++ != ':' || length > (size_t)(end - *at))
        return false;
    *at += length;
    return length == strlen(wanted) && memcmp(*at - length, wanted, length) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    if (size && *data++ == 'd' && take(&data, end, "piece length") && take(&data, end, "auto"))
        overflow();
    return 0;
}
