#include "coverage/batch.h"

#include "base/files.h"
#include "engine/pool.h"
#include "runner/kind_running.h"

enum { BATCH_BYTES = 1 << 23 };

struct sequence batch_read(struct arena *arena, const struct target *target, struct strings paths,
                           size_t *next, size_t most) {
    struct sequence batch = {0};
    for (size_t bytes = 0; *next < paths.count && batch.count < most && bytes < BATCH_BYTES;
         ++*next) {
        struct bytes file =
            input_cut(target, file_contents(arena, paths.items[*next], INPUT_MAX_BYTES));
        bool alone = input_is_placeholder(target, file);
        if (alone && batch.count)
            break;
        struct sequence inputs = sequence_decode(arena, file);
        for (size_t i = 0; i < inputs.count; i++)
            *LIST_PUSH(arena, &batch) = inputs.items[i];
        bytes += alone ? BATCH_BYTES : file.size;
    }
    return batch;
}
