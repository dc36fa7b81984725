/* Traces sscanf as a compare of its text with one that the format accepts. The linker takes this
 * file only when it is given --wrap. */
#include "engine/feedback/cmp_trace.h"
#include "engine/hooks.h"
#include "engine/mutators/scanf_example.h"

#include <stdarg.h>
#include <stdio.h>

static void trace_scanf(const void *caller, const char *text, const char *format, int assigned) {
    struct scanf_example example =
        scanf_example_of((struct span){(const uint8_t *)format, strlen(format)});
    struct span wanted = {example.text, example.size};
    struct span seen = {(const uint8_t *)text, strnlen(text, wanted.size)};
    if (wanted.size)
        trace_text(caller, seen, wanted, assigned == example.assigned, false);
}

/* The headers of glibc give sscanf one of these names, by the standard that a file is built for. */
#define WRAP_SCANF(standard)                                                                       \
    WEAK int __wrap___##standard##_sscanf(const char *text, const char *format, ...) {             \
        va_list places;                                                                            \
        va_start(places, format);                                                                  \
        int assigned = vsscanf(text, format, places);                                              \
        va_end(places);                                                                            \
        if (tracer.mode)                                                                           \
            trace_scanf(__builtin_return_address(0), text, format, assigned);                      \
        return assigned;                                                                           \
    }
WRAP_SCANF(isoc99)
WRAP_SCANF(isoc23)
