/* What fuzzgate's own harnesses have in common. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "fuzzgate.h"

#define INPUT ((struct bytes){(const char *)data, size})

/* Bad input is the user's error, and the error says so. */
static inline bool is_explained(bool ok, const struct error *error) {
    return ok || (error->usage && *error->message);
}
