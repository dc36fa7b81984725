#include "base/digest.h"

#include <sha1.h>
#include <sha2.h>

struct digest digest_sha1(struct bytes bytes) {
    struct digest digest;
    SHA1Data((const uint8_t *)bytes.data, bytes.size, digest.hex);
    return digest;
}

struct digest digest_sha256(struct bytes bytes) {
    struct digest digest;
    SHA256Data((const uint8_t *)bytes.data, bytes.size, digest.hex);
    return digest;
}
