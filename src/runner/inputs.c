#include "runner/inputs.h"

#include <unistd.h>

bool inputs_open(struct inputs *inputs, struct error *error) {
    bool ok = shared_open(&inputs->shared, sizeof(struct pool), error);
    inputs->pool = inputs->shared.memory;
    return ok;
}

void inputs_close(struct inputs *inputs) {
    shared_close(&inputs->shared);
    inputs->pool = NULL;
}

void inputs_clear(struct inputs *inputs) {
    struct pool *pool = inputs->pool;
    for (uint32_t i = 0; i < POOL_SLOTS && (i < pool->count || pool->slots[i]); i++)
        atomic_store_explicit(&pool->slots[i], 0, memory_order_relaxed);
    pool->count = 0;
    pool->used_bytes = 0;
}

static off_t place_of(struct record record) {
    return (off_t)(offsetof(struct pool, data) + record.offset);
}

bool inputs_add(struct inputs *inputs, struct bytes bytes, enum record_kind kind) {
    struct record record = {.size = (uint32_t)bytes.size, .kind = kind};
    return bytes.size <= INPUT_MAX_BYTES && pool_reserve(inputs->pool, &record) &&
           pwrite(inputs->shared.fd, bytes.data, bytes.size, place_of(record)) ==
               (ssize_t)bytes.size &&
           pool_publish(inputs->pool, record) < POOL_SLOTS;
}

bool inputs_read(const struct inputs *inputs, struct record record, struct buffer *out) {
    buffer_truncate(out, 0);
    ssize_t size =
        pread(inputs->shared.fd, buffer_reserve(out, record.size), record.size, place_of(record));
    buffer_truncate(out, size > 0 ? (size_t)size : 0);
    return size == (ssize_t)record.size;
}
