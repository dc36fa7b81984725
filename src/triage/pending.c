#include "triage/pending.h"

#include "base/files.h"
#include "triage/evidence.h"

enum { EARLIER_MAX_BYTES = 1 << 24, EARLIER_MAX_INPUTS = 1 << 15 };

void queue_push(struct crash_queue *queue, struct pending_crash *pending) {
    struct pending_crash **end = &queue->first;
    while (*end)
        end = &(*end)->next;
    *end = pending;
    pending->next = NULL;
    queue->count++;
}

struct pending_crash *queue_pop(struct crash_queue *queue) {
    struct pending_crash *pending = queue->first;
    if (pending) {
        queue->first = pending->next;
        queue->count--;
    }
    return pending;
}

void pending_settle(struct triage *triage, struct pending_crash *pending,
                    enum disposition disposition) {
    triage->books.observed += pending->crash.unseen;
    triage->books.counts[disposition]++;
    triage->books.counts[disposition == DISPOSITION_FINDING ? DISPOSITION_REPEAT : disposition] +=
        pending->duplicates;
    pending_free(pending, disposition != DISPOSITION_UNCHECKED && !triage->store->failed);
}

void pending_dismiss(struct triage *triage, struct pending_crash *pending) {
    uint64_t count = !pending->crash.unseen + pending->duplicates;
    triage->books.observed -= count;
    triage->slow_inputs += count;
    if (!pending->crash.unseen && pending->crash.cause == CAUSE_HANG &&
        pending->limit < triage->advice.hang_limit && seed_with(triage, pending->crash.input))
        *LIST_PUSH(&triage->arena, &triage->slow_seeds) =
            arena_bytes(&triage->arena, pending->crash.input);
    pending_free(pending, !triage->store->failed);
}

/* An input that set some state long ago took a new edge then, and so is in the corpus. */
struct sequence history_with_corpus(struct triage *triage, struct arena *arena,
                                    const struct sequence *history) {
    const struct target *target = triage->build->target;
    struct sequence all = {0};
    struct strings paths = {0};
    SCOPED(buffer) file = {0};
    struct error ignored;
    if (!project_seed_files(arena, target, &paths, &ignored) ||
        !folder_files(arena, project_corpus_folder(triage->store->project, target), &paths,
                      &ignored))
        return all;
    for (size_t i = 0, bytes = 0;
         i < paths.count && i < EARLIER_MAX_INPUTS && bytes < EARLIER_MAX_BYTES;
         i++, bytes += file.size)
        if (file_read(paths.items[i], EARLIER_MAX_BYTES, &file, &ignored))
            *LIST_PUSH(arena, &all) = arena_bytes(arena, buffer_view(&file));
    for (size_t i = 0; i < history->count; i++)
        *LIST_PUSH(arena, &all) = history->items[i];
    return all;
}
