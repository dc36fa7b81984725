/* Traces bcmp and similar functions in a build without a sanitizer. The linker takes this file only
 * when it is given --wrap. A program's own wrapper takes precedence. */
#include "engine/feedback/memcmp_hooks.h"
#include "engine/hooks.h"

#include <stdint.h>

#define CALLER __builtin_return_address(0)

#define WRAP_SIZED(name, type, hook)                                                               \
    int __real_##name(const type *a, const type *b, size_t size);                                  \
    WEAK int __wrap_##name(const type *a, const type *b, size_t size) {                            \
        int result = __real_##name(a, b, size);                                                    \
        hook(CALLER, a, b, size, result);                                                          \
        return result;                                                                             \
    }
WRAP_SIZED(bcmp, void, __sanitizer_weak_hook_memcmp)
WRAP_SIZED(strncasecmp, char, __sanitizer_weak_hook_strncmp)

int __real_strcasecmp(const char *a, const char *b);
WEAK int __wrap_strcasecmp(const char *a, const char *b) {
    int result = __real_strcasecmp(a, b);
    __sanitizer_weak_hook_strncmp(CALLER, a, b, SIZE_MAX, result);
    return result;
}

#define WRAP_SEARCH(name)                                                                          \
    char *__real_##name(const char *text, const char *word);                                       \
    WEAK char *__wrap_##name(const char *text, const char *word) {                                 \
        char *result = __real_##name(text, word);                                                  \
        __sanitizer_weak_hook_strstr(CALLER, text, word, result);                                  \
        return result;                                                                             \
    }
WRAP_SEARCH(strstr)
WRAP_SEARCH(strcasestr)

void *__real_memmem(const void *text, size_t text_size, const void *word, size_t word_size);
WEAK void *__wrap_memmem(const void *text, size_t text_size, const void *word, size_t word_size) {
    void *result = __real_memmem(text, text_size, word, word_size);
    __sanitizer_weak_hook_memmem(CALLER, text, text_size, word, word_size, result);
    return result;
}
