/* The supervisor's side of a pool of inputs. Their bytes go through the file and not the mapping,
 * which keeps them out of the supervisor's own memory. */
#pragma once

#include "base/error.h"
#include "engine/pool.h"
#include "os/shared_memory.h"

struct inputs {
    struct shared shared;
    struct pool *pool;
};

MUST_USE bool inputs_open(struct inputs *inputs, struct error *error);
void inputs_close(struct inputs *inputs);

/* Only while no worker uses the pool. */
void inputs_clear(struct inputs *inputs);

/* False when the pool is full. */
bool inputs_add(struct inputs *inputs, struct bytes bytes, enum record_kind kind);
bool inputs_read(const struct inputs *inputs, struct record record, struct buffer *out);
