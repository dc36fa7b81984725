/* What the harness and the sanitizer runtimes may define. Each can be NULL. */
#pragma once

#include "fuzzgate.h"

#pragma weak LLVMFuzzerInitialize
#pragma weak LLVMFuzzerCustomMutator
#pragma weak LLVMFuzzerCustomCrossOver

#define WEAK __attribute__((weak))

WEAK void __asan_get_shadow_mapping(size_t *scale, size_t *offset);
WEAK size_t __asan_get_alloc_stack(void *block, void **frames, size_t most, int *thread);
WEAK size_t __asan_get_report_access_size(void);
WEAK int __asan_get_report_access_type(void);
WEAK void *__asan_region_is_poisoned(void *start, size_t size);
WEAK int __asan_report_present(void);
WEAK void __asan_set_error_report_callback(void (*callback)(const char *));
WEAK const char *__lsan_default_suppressions(void);
WEAK void __lsan_disable(void);
WEAK void __lsan_enable(void);
WEAK int __lsan_is_turned_off(void);
WEAK int __lsan_do_recoverable_leak_check(void);
WEAK void __msan_unpoison(const volatile void *memory, size_t size);
WEAK void __msan_unpoison_param(size_t count);
WEAK void __msan_scoped_disable_interceptor_checks(void);
WEAK void __msan_scoped_enable_interceptor_checks(void);
WEAK void __tsan_init(void);
WEAK size_t __sanitizer_get_current_allocated_bytes(void);
WEAK void __sanitizer_purge_allocator(void);
WEAK void __sanitizer_report_error_summary(const char *summary);
WEAK void __sanitizer_set_report_fd(void *fd);
WEAK void __sanitizer_set_death_callback(void (*callback)(void));
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                                   void (*on_free)(const volatile void *));
