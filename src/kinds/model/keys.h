/* What only a model's target has. */
#pragma once

#include "config/target.h"

struct model_keys {
    /* Read apart from the target, so that `defaults` gives no implementations to other kinds. */
    struct implementations implementations;
    struct strings compile;
    bool speaks_http;    /* no key: it is known once the model is loaded */
    bool has_sources;    /* no key: some implementation is compiled by fuzzgate */
    unsigned sanitizers; /* no key: the target's, which only those implementations get */
};
