/* What `git diff` prints. */
#include "checks.h"

#include "config/patch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    static const char names[] = "lib/a.c\0lib/src/b.c\0c.c";
    struct changed_files files =
        patch_read(&arena, "lib/", (struct bytes){names, sizeof names}, INPUT);
    FUZZGATE_CHECK("no-file-is-lost", files.count == 3);
    for (const struct changed_file *file = files.items; file < files.items + files.count; file++)
        for (size_t i = 0; i < file->count && i < 16; i++)
            FUZZGATE_CHECK("hunks-have-their-lines",
                           !file->items[i].count || change_has_line(file, file->items[i].first));
    arena_release(&arena);
    return 0;
}
