/* What other engines print, and the files of inputs that are more than bytes. */
#include "checks.h"

#include "corpus/sequence.h"
#include "kinds/go/input.h"
#include "runner/progress.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct progress progress = {0};
    struct buffer file = {0}, bytes = {0}, again = {0};
    struct input_value value;
    for (struct bytes rest = INPUT, line; bytes_next_line(&rest, &line);) {
        progress_of_libfuzzer(&progress, line);
        progress_of_honggfuzz(&progress, line);
        go_read_progress(&progress, line);
    }
    progress_of_afl(&progress, INPUT, 0);
    bool has_number = bytes_until(INPUT, "123456789").size < size;
    FUZZGATE_CHECK("no-evidence-without-a-number",
                   has_number || (!progress.executions && !property_cases(INPUT)));
    property_failures(INPUT);

    for (size_t i = 0; i < 4 && go_value_read(INPUT, i, &value, &bytes); i++) {
        buffer_truncate(&file, 0);
        go_value_write(&value, buffer_view(&bytes), &file);
        FUZZGATE_CHECK("go-round-trip", go_value_read(buffer_view(&file), i, &value, &again) &&
                                            bytes_equal(buffer_view(&bytes), buffer_view(&again)));
    }

    struct sequence sequence = sequence_decode(&arena, INPUT);
    buffer_truncate(&file, 0);
    sequence_encode(&sequence, &file);
    FUZZGATE_CHECK("sequence-round-trip",
                   sequence_decode(&arena, buffer_view(&file)).count == sequence.count);
    buffer_release(&file);
    buffer_release(&bytes);
    buffer_release(&again);
    arena_release(&arena);
    return 0;
}
