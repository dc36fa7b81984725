/* Each wrapper ends in a tail call, so that the sanitizer sees the target as its caller. */
#include "engine/hooks.h"
#include "engine/runtime/leak_scan.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/wrapped.h"

#define FRAME __builtin_frame_address(0)

/* The handlers whose names end in _n take the size as an argument. */
enum { SIZE__n, SIZE_1, SIZE_2, SIZE_4 = 4, SIZE_8 = 8, SIZE_16 = 16 };

/* Linked in only if the target uses the input buffer of AFL++. */
WEAK bool fuzzgate_afl_allow_terminator(const void *at);

#define WRAP_ACCESS(name, fixed_size, is_write)                                                    \
    void __real___asan_report_##name##_noabort(void *at, size_t size);                             \
    WEAK void __wrap___asan_report_##name##_noabort(void *at, size_t size) {                       \
        if ((is_write) && (fixed_size) == 1 && fuzzgate_afl_allow_terminator &&                    \
            fuzzgate_afl_allow_terminator(at))                                                     \
            return;                                                                                \
        if (!reports_keep_going ||                                                                 \
            reports_allow_asan(FRAME,                                                              \
                               bad_access_find(at, (fixed_size) ? (fixed_size) : size, is_write))) \
            __real___asan_report_##name##_noabort(at, size);                                       \
    }
#define WRAP(size)                                                                                 \
    WRAP_ACCESS(load##size, SIZE_##size, false) WRAP_ACCESS(store##size, SIZE_##size, true)
WRAPPED_ASAN_SIZES(WRAP)

/* Volatile, or the compiler would make these loops calls of the functions that they replace. */
__attribute__((noinline)) static void *move_unchecked(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : size - 1 - i;
        ((volatile uint8_t *)to)[at] = ((const uint8_t *)from)[at];
    }
    return to;
}

#define WRAP_COPY(name)                                                                            \
    void *__real_##name(void *to, const void *from, size_t size);                                  \
    WEAK void *__wrap_##name(void *to, const void *from, size_t size) {                            \
        if (UNLIKELY(reports_keep_going) &&                                                        \
            reports_is_duplicate_range(FRAME, to, true, from, size))                               \
            return move_unchecked(to, from, size);                                                 \
        return __real_##name(to, from, size);                                                      \
    }
WRAP_COPY(memcpy)
WRAP_COPY(memmove)

void *__real_memset(void *to, int value, size_t size);
WEAK void *__wrap_memset(void *to, int value, size_t size) {
    if (!UNLIKELY(reports_keep_going) || !reports_is_duplicate_range(FRAME, to, true, NULL, size))
        return __real_memset(to, value, size);
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)to)[i] = (uint8_t)value;
    return to;
}

static size_t unchecked_length(const volatile char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

size_t __real_strlen(const char *text);
WEAK size_t __wrap_strlen(const char *text) {
    size_t size = UNLIKELY(reports_keep_going) ? unchecked_length(text) + 1 : 0;
    if (size && reports_is_duplicate_range(FRAME, NULL, true, text, size))
        return size - 1;
    return __real_strlen(text);
}

char *__real_strcpy(char *to, const char *from);
WEAK char *__wrap_strcpy(char *to, const char *from) {
    size_t size = UNLIKELY(reports_keep_going) ? unchecked_length(from) + 1 : 0;
    if (size && reports_is_duplicate_range(FRAME, to, true, from, size))
        return move_unchecked(to, from, size);
    return __real_strcpy(to, from);
}

void __real___lsan_disable(void);
WEAK void __wrap___lsan_disable(void) {
    leak_scan_lacks_exemptions = true;
    __real___lsan_disable();
}

void __real___lsan_ignore_object(const void *block);
WEAK void __wrap___lsan_ignore_object(const void *block) {
    leak_scan_lacks_exemptions = true;
    __real___lsan_ignore_object(block);
}
