/* Each wrapper ends in a tail call, so that the sanitizer sees the target as its caller. */
#include "engine/hooks.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/wrapped.h"

/* No handler has more than two arguments after its description of the check. */
#define WRAP(name)                                                                                 \
    void __real___ubsan_handle_##name(struct source_location *place, uintptr_t a, uintptr_t b);    \
    WEAK void __wrap___ubsan_handle_##name(struct source_location *place, uintptr_t a,             \
                                           uintptr_t b) {                                          \
        if (!reports_keep_going || reports_allow_ubsan(__builtin_frame_address(0), place))         \
            __real___ubsan_handle_##name(place, a, b);                                             \
    }
WRAPPED_UBSAN_CHECKS(WRAP)

/* A weak reference takes nothing from an archive, but clang links all of its runtime. */
#define MAY_BE_MISSING(name)                                                                       \
    WEAK void __real___ubsan_handle_##name(struct source_location *, uintptr_t, uintptr_t);
WRAPPED_CLANG_CHECKS(MAY_BE_MISSING)
WRAPPED_CLANG_CHECKS(WRAP)
