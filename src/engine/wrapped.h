/* The functions that a sanitized build reaches through the engine, by the linker's --wrap. The
 * engine sees a fault first, and drops one that it has reported before at almost no cost. */
#pragma once

/* __ubsan_handle_NAME */
#define WRAPPED_UBSAN_CHECKS(X)                                                                    \
    X(add_overflow)                                                                                \
    X(sub_overflow)                                                                                \
    X(mul_overflow)                                                                                \
    X(negate_overflow)                                                                             \
    X(divrem_overflow)                                                                             \
    X(shift_out_of_bounds)                                                                         \
    X(out_of_bounds)                                                                               \
    X(pointer_overflow)                                                                            \
    X(type_mismatch_v1)                                                                            \
    X(float_cast_overflow)                                                                         \
    X(load_invalid_value)                                                                          \
    X(invalid_builtin)                                                                             \
    X(nonnull_arg)                                                                                 \
    X(vla_bound_not_positive)

/* The same, for those that only some runtimes have. */
#define WRAPPED_CLANG_CHECKS(X) X(function_type_mismatch) X(implicit_conversion)

/* __asan_report_loadSIZE_noabort and __asan_report_storeSIZE_noabort */
#define WRAPPED_ASAN_SIZES(X) X(1) X(2) X(4) X(8) X(16) X(_n)

#define WRAPPED_ASAN_FUNCTIONS(X)                                                                  \
    X(memcpy)                                                                                      \
    X(memmove)                                                                                     \
    X(memset)                                                                                      \
    X(strlen) X(strcpy) X(memcmp) X(strcmp) X(strncmp) X(__lsan_disable) X(__lsan_ignore_object)

/* Every build of a harness, and its libraries, reach these through runtime/harness_signals.c. */
#define WRAPPED_SIGNAL_FUNCTIONS(X) X(sigaction) X(signal) X(__sysv_signal)
