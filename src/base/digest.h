/* Hashes, as lower-case hex. */
#ifndef FUZZGATE_BASE_DIGEST_H
#define FUZZGATE_BASE_DIGEST_H

#include "base/memory.h"

struct digest {
    char hex[65];
};

/* Names corpus files, as other engines do. */
struct digest digest_sha1(struct bytes bytes);
struct digest digest_sha256(struct bytes bytes);

#endif
