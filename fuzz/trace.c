/* A model's traces, and the replies of its implementations. */
#include "checks.h"

#include "kinds/model/player/steps.h"
#include "kinds/model/player/value_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct error error = {0};
    struct steps steps = {0}, again = {0};
    const char *why;
    const struct value *value = value_parse(&arena, INPUT, &why);
    if (value) {
        const struct value *copy =
            value_parse(&arena, bytes_of(value_print(&arena, value, SIZE_MAX)), &why);
        FUZZGATE_CHECK("json-round-trip", copy && value_equal(value, copy));
    }
    if (steps_parse(&arena, INPUT, &steps, &error))
        FUZZGATE_CHECK("trace-round-trip",
                       steps_parse(&arena,
                                   bytes_of(steps_print(&arena, steps_renumbered(&arena, steps))),
                                   &again, &error) &&
                           again.count == steps.count);
    arena_release(&arena);
    return 0;
}
