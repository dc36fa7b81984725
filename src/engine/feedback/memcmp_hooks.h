#pragma once

#include <stddef.h>

void __sanitizer_weak_hook_memcmp(void *caller, const void *a, const void *b, size_t size,
                                  int result);
void __sanitizer_weak_hook_strncmp(void *caller, const char *a, const char *b, size_t size,
                                   int result);
void __sanitizer_weak_hook_memmem(void *caller, const void *text, size_t text_size,
                                  const void *word, size_t word_size, void *result);
void __sanitizer_weak_hook_strstr(void *caller, const char *text, const char *word, char *result);

extern const char fuzzgate_text_hooks;
