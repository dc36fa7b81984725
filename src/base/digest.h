/* Hashes, as lower-case hex. */
#pragma once

#include "base/memory.h"

struct digest {
    char hex[65];
};

/* Names corpus files, as other engines do. */
struct digest digest_sha1(struct bytes bytes);
struct digest digest_sha256(struct bytes bytes);
