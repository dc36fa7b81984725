/* The comment of a pull request, which other gates and people write to. */
#include "checks.h"

#include "report/comment.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct buffer once = {0}, twice = {0};
    const struct receipt *receipt =
        &(struct receipt){"r1", {VERDICT_PASS, {"clean"}}, "method:native", "benchmarks"};
    if (comment_update(arena_copy(&arena, INPUT), receipt, NULL, &once)) {
        FUZZGATE_CHECK("has-our-row", bytes_contain(buffer_view(&once), "| fuzz | pass |"));
        FUZZGATE_CHECK("publishing-twice-changes-nothing",
                       comment_update(buffer_text(&once), receipt, NULL, &twice) &&
                           bytes_equal(buffer_view(&once), buffer_view(&twice)));
    }
    buffer_release(&once);
    buffer_release(&twice);
    arena_release(&arena);
    return 0;
}
