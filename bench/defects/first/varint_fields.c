/* An overflow behind a field number and a value, both varints. */
#include "../defect.h"

static bool read_varint(const uint8_t **at, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        *value |= (uint64_t)(**at & 127) << shift;
        if (*(*at)++ < 128)
            return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    for (uint64_t key, value; read_varint(&data, end, &key) && read_varint(&data, end, &value);)
        if (key >> 3 == 19001 && value == 987654321987)
            overflow();
    return 0;
}
