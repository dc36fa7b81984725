/* What the harness and the sanitizer runtimes may define. Each but the first can be NULL. */
#ifndef FUZZGATE_ENGINE_HOOKS_H
#define FUZZGATE_ENGINE_HOOKS_H

#include "fuzzgate.h"

#pragma weak LLVMFuzzerInitialize
#pragma weak LLVMFuzzerCustomMutator
#pragma weak LLVMFuzzerCustomCrossOver

#define WEAK __attribute__((weak))

WEAK void __lsan_disable(void);
WEAK void __lsan_enable(void);
WEAK int __lsan_do_recoverable_leak_check(void);
WEAK void __msan_unpoison(const volatile void *memory, size_t size);
WEAK void __msan_unpoison_param(size_t count);
WEAK void __msan_scoped_disable_interceptor_checks(void);
WEAK void __msan_scoped_enable_interceptor_checks(void);
WEAK void __tsan_init(void);
WEAK size_t __sanitizer_get_current_allocated_bytes(void);
WEAK void __sanitizer_set_death_callback(void (*callback)(void));
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                                   void (*on_free)(const volatile void *));

#endif
