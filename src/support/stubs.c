/* Empty callbacks, for the programs of a project's build that are instrumented but are no fuzzers.
 */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The link asks for this, because a plugin may be all that calls the others. */
const char fuzzgate_stubs = 1;

#define STUB(name)                                                                                 \
    __attribute__((weak)) void __sanitizer_cov_##name(void) {                                      \
    }

STUB(8bit_counters_init)
STUB(trace_pc)
STUB(trace_cmp1)
STUB(trace_cmp2)
STUB(trace_cmp4)
STUB(trace_cmp8)
STUB(trace_const_cmp1)
STUB(trace_const_cmp2)
STUB(trace_const_cmp4)
STUB(trace_const_cmp8)
STUB(trace_cmpf)
STUB(trace_cmpd)
STUB(trace_switch)
STUB(trace_div4)
STUB(trace_div8)
STUB(trace_gep)

/* The build's shared libraries call these in place of the C library's functions. */
#define PASS_ON(type, name, parameters, arguments)                                                 \
    __attribute__((weak)) type __wrap_##name parameters {                                          \
        return name arguments;                                                                     \
    }

PASS_ON(int, memcmp, (const void *a, const void *b, size_t size), (a, b, size))
PASS_ON(int, bcmp, (const void *a, const void *b, size_t size), (a, b, size)) // NOLINT
PASS_ON(int, strcmp, (const char *a, const char *b), (a, b))
PASS_ON(int, strncmp, (const char *a, const char *b, size_t size), (a, b, size))
PASS_ON(int, strcasecmp, (const char *a, const char *b), (a, b))
PASS_ON(int, strncasecmp, (const char *a, const char *b, size_t size), (a, b, size))
PASS_ON(char *, strstr, (const char *text, const char *word), (text, word))
PASS_ON(char *, strcasestr, (const char *text, const char *word), (text, word))
PASS_ON(void *, memmem, (const void *a, size_t a_size, const void *b, size_t b_size),
        (a, a_size, b, b_size))
PASS_ON(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old),
        (number, action, old))
PASS_ON(sighandler_t, signal, (int number, sighandler_t handler), (number, handler))
PASS_ON(sighandler_t, __sysv_signal, (int number, sighandler_t handler), (number, handler))
PASS_ON(void, _exit, (int status), (status))
PASS_ON(void, _Exit, (int status), (status))

#define PASS_ON_SCANF(standard)                                                                    \
    __attribute__((weak)) int __wrap___##standard##_sscanf(const char *text, const char *format,   \
                                                           ...) {                                  \
        va_list places;                                                                            \
        va_start(places, format);                                                                  \
        int assigned = vsscanf(text, format, places);                                              \
        va_end(places);                                                                            \
        return assigned;                                                                           \
    }

PASS_ON_SCANF(isoc99)
PASS_ON_SCANF(isoc23)
