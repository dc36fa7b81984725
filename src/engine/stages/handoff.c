#include "engine/stages/handoff.h"

enum { SLOT_BYTES = 64, MAX_WAITING_BYTES = HANDOFF_BYTES / 2 };

/* A record is a size and the bytes, padded to whole slots. One that starts near the middle of the
 * ring runs on into its second half, so that none has to wrap. */
static uint32_t record_bytes(size_t size) {
    return (uint32_t)((sizeof(uint32_t) + size + SLOT_BYTES - 1) / SLOT_BYTES * SLOT_BYTES);
}

void handoff_offer(struct fuzzer *fuzzer, struct span input) {
    struct worker_memory *shared = fuzzer->shared;
    struct persistent_state *state = fuzzer->state;
    uint32_t waiting = shared->handoff_written - shared->handoff_read, size = (uint32_t)input.size;
    if (waiting + record_bytes(size) > MAX_WAITING_BYTES ||
        !bit_claim(state->path_filter, (fuzzer->scan.path >> 32) % PATH_FILTER_BITS))
        return;
    if (++state->paths == PATH_FILTER_BITS / 2) {
        memset(state->path_filter, 0, sizeof state->path_filter);
        state->paths = 0;
    }
    uint8_t *at = shared->handoff + shared->handoff_written % MAX_WAITING_BYTES;
    memcpy(at, &size, sizeof size);
    memcpy(at + sizeof size, input.data, size);
    shared->handoff_written += record_bytes(size);
}

bool handoff_take(struct worker_memory *shared, struct input *input) {
    if (shared->handoff_read == shared->handoff_written)
        return false;
    const uint8_t *at = shared->handoff + shared->handoff_read % MAX_WAITING_BYTES;
    uint32_t size;
    memcpy(&size, at, sizeof size);
    input_set(input,
              (struct span){at + sizeof size, smaller(size, MAX_WAITING_BYTES - SLOT_BYTES)});
    shared->handoff_read += record_bytes(size);
    return true;
}
