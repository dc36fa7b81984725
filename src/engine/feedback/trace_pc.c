/* gcc's coverage callback, for builds whose calls were not rewritten to inline increments. It is a
 * file of its own so that other builds do not link, and scan, its counters. */
#include <stdint.h>

_Alignas(64) uint8_t fuzzgate_callback_counters[1 << 16];

void __sanitizer_cov_trace_pc(void) {
    uintptr_t place = (uintptr_t)__builtin_return_address(0) - (uintptr_t)__sanitizer_cov_trace_pc;
    fuzzgate_callback_counters[(uint16_t)(place >> 2 ^ place >> 18)]++;
}
