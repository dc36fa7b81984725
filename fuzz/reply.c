/* A language model's reply. */
#include "checks.h"

#include "audit/backend.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    enum ending ending;
    struct buffer input = {0};
    const json_t *item;
    json_t *reply = reply_parse(arena_copy(&arena, INPUT), &ending);
    FUZZGATE_CHECK("ending", (reply != NULL) == (ending == ENDING_USABLE));
    JSON_EACH(item, json_object_get(reply, "inputs"))
        FUZZGATE_CHECK("inputs-come-from-the-reply",
                       reply_input(item, &input) || input.size <= size);
    json_decref(reply);
    buffer_release(&input);
    arena_release(&arena);
    return 0;
}
