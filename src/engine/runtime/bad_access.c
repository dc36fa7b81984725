#include "engine/runtime/bad_access.h"

#include "engine/hooks.h"

enum {
    GRANULE_BYTES = 8, /* that one byte of the shadow describes */
    SHADOW_HEAP_REDZONE = 0xfa,
    SHADOW_FREED = 0xfd,
    SHADOW_FRAME_HEADER = 0xf1,
    MIN_REDZONE_BYTES = 16,
    MAX_REDZONE_BYTES = 2048,

    MAX_BAD_BYTES = 4096, /* for each input */
};

size_t bad_access_saved;

static size_t bad_bytes;
static struct bad_access last;
static struct {
    uint8_t *at;
    uint8_t value;
} saved[MAX_BAD_BYTES];

static uint8_t shadow_of(const uint8_t *byte) {
    size_t scale, offset;
    __asan_get_shadow_mapping(&scale, &offset);
    return *(const uint8_t *)(((uintptr_t)byte >> scale) + offset);
}

/* The values below 0x80 say how many bytes of the granule are addressable. */
static bool is_poison(uint8_t shadow) {
    return shadow >= 0x80;
}

struct bad_access bad_access_find(const void *start, size_t size, bool is_write) {
    uint8_t *first = __asan_region_is_poisoned((void *)start, size);
    return (struct bad_access){first, first ? size - (size_t)(first - (uint8_t *)start) : 0,
                               is_write};
}

uint8_t bad_access_kind(struct bad_access access) {
    uint8_t shadow = shadow_of(access.start);
    return is_poison(shadow) ? shadow : shadow_of(access.start + GRANULE_BYTES);
}

/* A loop that passes the last granule of a redzone continues undetected into the next object. In a
 * stack frame, that granule and the frame's header also hold pointers of the sanitizer. */
static bool may_write(const uint8_t *byte) {
    uint8_t shadow = shadow_of(byte);
    return shadow && shadow != SHADOW_FRAME_HEADER && is_poison(shadow_of(byte + GRANULE_BYTES));
}

bool bad_access_allow(struct bad_access access) {
    if (access.size > MAX_BAD_BYTES || (bad_bytes += access.size) > MAX_BAD_BYTES)
        return false;
    for (size_t i = 0; access.is_write && i < access.size; i++)
        if (!may_write(access.start + i))
            return false;
    last = access;
    for (size_t i = 0; access.is_write && i < access.size; i++) {
        uint8_t *at = access.start + i, shadow = shadow_of(at);
        size_t slot = bad_access_saved;
        if ((shadow == SHADOW_HEAP_REDZONE || shadow == SHADOW_FREED) && slot < LENGTH(saved)) {
            saved[slot].at = at;
            saved[slot].value = *at;
            bad_access_saved = slot + 1;
        }
    }
    return true;
}

bool bad_access_covers(const void *address) {
    return last.start && (uintptr_t)address - (uintptr_t)last.start < last.size;
}

void bad_access_undo(void) {
    for (size_t i = bad_access_saved; i-- > 0;)
        if (saved[i].at)
            *saved[i].at = saved[i].value;
    bad_access_saved = 0;
}

void bad_access_forget(const volatile void *block, size_t size) {
    size_t redzone = smaller(larger(size, MIN_REDZONE_BYTES), MAX_REDZONE_BYTES);
    for (size_t i = 0; i < bad_access_saved; i++)
        if ((uintptr_t)saved[i].at - ((uintptr_t)block - redzone) < redzone + size)
            saved[i].at = NULL;
}

void bad_access_end_input(void) {
    bad_access_undo();
    bad_bytes = 0;
    last = (struct bad_access){0};
}
