/* The compare functions that two builds wrap. The tracing build traces them, like those in
 * memcmp_wrappers.c. An ASan build drops duplicate reports, as in asan_wrappers.c. */
#include "engine/feedback/memcmp_hooks.h"
#include "engine/hooks.h"
#include "engine/runtime/sanitizer_reports.h"

#define CALLER __builtin_return_address(0)
#define FRAME __builtin_frame_address(0)

int __real_memcmp(const void *a, const void *b, size_t size);
int __real_strncmp(const char *a, const char *b, size_t size);
int __real_strcmp(const char *a, const char *b);

/* How many bytes of each side a compare reads. With `is_text` it stops at a NUL. */
static size_t compared_bytes(const volatile uint8_t *a, const volatile uint8_t *b, size_t most,
                             bool is_text) {
    size_t same = 0;
    while (same < most && a[same] == b[same] && (a[same] || !is_text))
        same++;
    return same + (same < most);
}

/* `size` comes from `compared_bytes`. */
static int difference(const uint8_t *a, const uint8_t *b, size_t size) {
    return size ? a[size - 1] - b[size - 1] : 0;
}

WEAK int __wrap_memcmp(const void *a, const void *b, size_t size) {
    if (!__asan_report_present) {
        int result = __real_memcmp(a, b, size);
        __sanitizer_weak_hook_memcmp(CALLER, a, b, size, result);
        return result;
    }
    if (UNLIKELY(reports_keep_going) && reports_is_duplicate_range(FRAME, a, false, b, size))
        return difference(a, b, compared_bytes(a, b, size, false));
    return __real_memcmp(a, b, size);
}

#define WRAP_TEXT(name, parameters, arguments, most)                                               \
    WEAK int __wrap_##name parameters {                                                            \
        const uint8_t *left = (const uint8_t *)a, *right = (const uint8_t *)b;                     \
        if (!__asan_report_present) {                                                              \
            int result = __real_##name arguments;                                                  \
            __sanitizer_weak_hook_strncmp(CALLER, a, b, most, result);                             \
            return result;                                                                         \
        }                                                                                          \
        size_t read = UNLIKELY(reports_keep_going) ? compared_bytes(left, right, most, true) : 0;  \
        if (read && reports_is_duplicate_range(FRAME, a, false, b, read))                          \
            return difference(left, right, read);                                                  \
        return __real_##name arguments;                                                            \
    }
WRAP_TEXT(strncmp, (const char *a, const char *b, size_t size), (a, b, size), size)
WRAP_TEXT(strcmp, (const char *a, const char *b), (a, b), SIZE_MAX)
