/* A language model's reply. */
#include "checks.h"

#include "audit/backend.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct reply reply;
    enum ending ending = reply_read(&arena, arena_copy(&arena, INPUT), &reply);
    FUZZGATE_CHECK("ending", ending == ENDING_USABLE ||
                                 !(reply.inputs.count + reply.words.count + reply.reports.count));
    FOR_EACH(input, reply.inputs)
        FUZZGATE_CHECK("inputs-come-from-the-reply", input->fault || input->bytes.size <= size);
    arena_release(&arena);
    return 0;
}
