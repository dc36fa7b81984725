/* The hooks through which a sanitizer reports calls of memcmp and similar functions. */
#include "engine/feedback/memcmp_hooks.h"

#include "engine/feedback/cmp_trace.h"

/* The sanitizers define empty weak hooks, so only this symbol makes the linker take this file. */
const char fuzzgate_text_hooks = 1;

/* Uses a plain loop, because libc's string functions would re-enter these hooks. */
static struct span bounded(const char *text, size_t most) {
    const volatile char *at = text;
    size_t size = 0;
    while (size < smaller(most, TEXT_MAX_BYTES) && at[size])
        size++;
    return (struct span){(const uint8_t *)text, size};
}

void __sanitizer_weak_hook_memcmp(void *caller, const void *a, const void *b, size_t size,
                                  int result) {
    if (!tracer.mode || size == 0)
        return;
    /* Of long blocks, the part around the first difference is what matters. */
    const volatile uint8_t *left = a, *right = b;
    size_t skip = 0;
    while (result && size > TEXT_MAX_BYTES && skip < size && left[skip] == right[skip])
        skip++;
    skip -= skip % (TEXT_MAX_BYTES / 2);
    trace_text(caller, (struct span){(const uint8_t *)a + skip, size - skip},
               (struct span){(const uint8_t *)b + skip, size - skip}, result == 0, false);
}

void __sanitizer_weak_hook_strncmp(void *caller, const char *a, const char *b, size_t size,
                                   int result) {
    if (tracer.mode && size)
        trace_text(caller, bounded(a, size), bounded(b, size), result == 0, false);
}

void __sanitizer_weak_hook_strcmp(void *caller, const char *a, const char *b, int result) {
    __sanitizer_weak_hook_strncmp(caller, a, b, SIZE_MAX, result);
}

void __sanitizer_weak_hook_strncasecmp(void *caller, const char *a, const char *b, size_t size,
                                       int result) {
    __sanitizer_weak_hook_strncmp(caller, a, b, size, result);
}

void __sanitizer_weak_hook_strcasecmp(void *caller, const char *a, const char *b, int result) {
    __sanitizer_weak_hook_strncmp(caller, a, b, SIZE_MAX, result);
}

void __sanitizer_weak_hook_memmem(void *caller, const void *text, size_t text_size,
                                  const void *word, size_t word_size, void *result) {
    if (tracer.mode)
        trace_text(caller, (struct span){text, text_size}, (struct span){word, word_size},
                   result != NULL, true);
}

void __sanitizer_weak_hook_strstr(void *caller, const char *text, const char *word, char *result) {
    if (tracer.mode)
        trace_text(caller, bounded(text, SIZE_MAX), bounded(word, SIZE_MAX), result != NULL, true);
}

void __sanitizer_weak_hook_strcasestr(void *caller, const char *text, const char *word,
                                      char *result) {
    __sanitizer_weak_hook_strstr(caller, text, word, result);
}
