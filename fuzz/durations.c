/* Durations, sizes, counts and dates. */
#include "checks.h"

#include "base/units.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    const char *text = arena_copy(&arena, INPUT);
    struct error error = {0};
    double seconds;
    uint64_t number;
    if (parse_duration(text, &seconds, &error))
        FUZZGATE_CHECK("duration",
                       isfinite(seconds) && seconds > 0 && *label_duration(seconds).text);
    if (parse_size(text, &number, &error))
        FUZZGATE_CHECK("size", number > 0 && *label_size(number).text);
    if (parse_count(text, 1, 1000, &number, &error))
        FUZZGATE_CHECK("count", number >= 1 && number <= 1000);
    if (check_date(text, &error))
        FUZZGATE_CHECK("date", strlen(text) == strlen("2000-01-01"));
    arena_release(&arena);
    return 0;
}
