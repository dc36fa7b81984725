#include "kinds/model/corpus.h"

#include "base/files.h"
#include "corpus/folder.h"

void board_load_corpus(struct board *board, struct strings paths) {
    SCOPED(buffer) trace = {0};
    FOR_EACH(path, paths) {
        buffer_truncate(&trace, 0);
        if (!file_read(*path, CORPUS_MAX_BYTES / 2 - board->corpus_size, &trace,
                       &(struct error){0}))
            continue;
        memcpy(board->corpus + board->corpus_size, buffer_text(&trace), trace.size);
        board->corpus_size += (uint32_t)trace.size + 1;
        if (board->corpus_size >= CORPUS_MAX_BYTES / 2)
            return;
    }
}

bool board_save_corpus(const struct board *board, size_t *offset, const char *folder,
                       uint64_t *added, struct error *error) {
    size_t end = board->corpus_size;
    for (bool is_new; *offset < end && end <= CORPUS_MAX_BYTES; *added += is_new) {
        struct bytes trace = {board->corpus + *offset,
                              strnlen(board->corpus + *offset, end - *offset)};
        *offset += trace.size + 1;
        if (!folder_make(folder, error) || !corpus_save(folder, trace, &is_new, error))
            return false;
    }
    return true;
}
