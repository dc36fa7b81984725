#include "corpus/folder.h"

#include "base/digest.h"
#include "base/events.h"
#include "base/files.h"
#include "base/units.h"
#include "engine/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool corpus_save(const char *folder, struct bytes input, bool *added, struct error *error) {
    struct buffer path = {0};
    struct stat status;
    buffer_printf(&path, "%s/%s", folder, digest_sha1(input).hex);
    /* A power cut can leave a file short, because these writes do not wait for the disk. */
    bool present = stat(path.data, &status) == 0 && (size_t)status.st_size == input.size;
    bool ok = present || file_replace_lazily(path.data, input, error);
    *added = ok && !present;
    buffer_release(&path);
    return ok;
}

bool corpus_inherited(struct arena *arena, const char *folder, struct strings others,
                      struct strings *paths, struct error *error) {
    bool ok = folder_files(arena, folder, paths, error);
    for (size_t i = 0; ok && i < others.count; i++)
        ok = folder_files(arena, others.items[i], paths, error);
    return ok;
}

static int by_size(const void *left, const void *right) {
    const struct corpus_file *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : strcmp(a->path, b->path);
}

static int by_first_to_go(const void *left, const void *right) {
    const struct corpus_file *a = left, *b = right;
    if (a->needless != b->needless)
        return a->needless ? -1 : 1;
    return a->written != b->written ? (a->written < b->written ? -1 : 1) : by_size(right, left);
}

bool corpus_list(struct arena *arena, const char *folder, struct corpus *corpus,
                 struct error *error) {
    struct strings paths = {0};
    struct stat status;
    *corpus = (struct corpus){0};
    if (!folder_files(arena, folder, &paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        if (stat(paths.items[i], &status) == 0)
            *LIST_PUSH(arena, corpus) = (struct corpus_file){.path = paths.items[i],
                                                             .size = (uint64_t)status.st_size,
                                                             .written = status.st_mtime};
    if (corpus->count)
        qsort(corpus->items, corpus->count, sizeof *corpus->items, by_size);
    return true;
}

struct corpus_total corpus_total(const struct corpus *corpus) {
    struct corpus_total total = {0};
    for (size_t i = 0; i < corpus->count; i++) {
        total.files += !corpus->items[i].removed;
        total.bytes += corpus->items[i].removed ? 0 : corpus->items[i].size;
    }
    return total;
}

static bool is_past(struct corpus_total total, struct retention limits) {
    return (limits.max_count && total.files > limits.max_count) ||
           (limits.max_size && total.bytes > limits.max_size);
}

bool corpus_is_crowded(const struct corpus *corpus, struct retention limits) {
    return is_past(corpus_total(corpus), limits);
}

static bool remove_file(struct corpus_file *file, struct error *error) {
    file->removed = file->removed || unlink(file->path) == 0 || errno == ENOENT;
    return file->removed || error_system(error, "remove", file->path);
}

enum { REMOVERS = 16, FILES_PER_REMOVER = 256 };

struct share {
    struct corpus_file *first, *end;
    pthread_t thread;
};

static void *remove_share(void *context) {
    const struct share *share = context;
    for (struct corpus_file *file = share->first; file < share->end; file++)
        file->removed = file->removed || (file->needless && unlink(file->path) == 0);
    return NULL;
}

/* Removing a file waits for the disk, so many are removed side by side. What is left, for whatever
 * reason, is then removed in turn. */
bool corpus_remove_needless(struct corpus *corpus, struct error *error) {
    struct share shares[REMOVERS];
    size_t started = 0, each = corpus->count / REMOVERS;
    for (; each >= FILES_PER_REMOVER && started < REMOVERS; started++) {
        shares[started] =
            (struct share){corpus->items + started * each, corpus->items + (started + 1) * each};
        if (pthread_create(&shares[started].thread, NULL, remove_share, &shares[started]) != 0)
            break;
    }
    while (started)
        pthread_join(shares[--started].thread, NULL);
    for (size_t i = 0; i < corpus->count; i++)
        if (corpus->items[i].needless && !remove_file(&corpus->items[i], error))
            return false;
    return true;
}

bool corpus_remove_old(struct corpus *corpus, struct retention limits, struct error *error) {
    time_t present = time(NULL);
    for (size_t i = 0; limits.max_age && i < corpus->count; i++)
        if (difftime(present, corpus->items[i].written) > limits.max_age &&
            !remove_file(&corpus->items[i], error))
            return false;
    return true;
}

bool corpus_thin(struct corpus *corpus, struct retention limits, struct error *error) {
    struct corpus_total total = corpus_total(corpus);
    if (corpus->count)
        qsort(corpus->items, corpus->count, sizeof *corpus->items, by_first_to_go);
    for (size_t i = 0; i < corpus->count && is_past(total, limits); i++) {
        struct corpus_file *file = &corpus->items[i];
        if (file->removed)
            continue;
        if (!remove_file(file, error))
            return false;
        total.files--;
        total.bytes -= file->size;
    }
    return true;
}

static bool copy_one(const char *theirs, const char *ours, struct error *error) {
    struct arena arena = {0};
    struct strings paths = {0};
    struct buffer input = {0};
    bool added, ok = folder_files(&arena, theirs, &paths, error);
    for (size_t i = 0; ok && i < paths.count && !events_interrupt(); i++)
        ok = !file_read(paths.items[i], INPUT_MAX_BYTES, &input, &(struct error){0}) ||
             corpus_save(ours, buffer_view(&input), &added, error);
    buffer_release(&input);
    arena_release(&arena);
    return ok;
}

bool corpus_copy_all(const char *from, const char *to, struct error *error) {
    struct arena arena = {0};
    struct strings names = {0};
    bool ok = folder_names(&arena, path_join(&arena, from, "corpus"), &names, error);
    for (size_t i = 0; ok && i < names.count; i++)
        ok = copy_one(arena_printf(&arena, "%s/corpus/%s", from, names.items[i]),
                      arena_printf(&arena, "%s/corpus/%s", to, names.items[i]), error);
    arena_release(&arena);
    return ok;
}

bool refuse_large_input(struct error *error, const char *name) {
    return error_refuse(error, "leave it out, or cut it down: small inputs find more",
                        "%s is larger than the limit of %s for an input", name,
                        label_size(INPUT_MAX_BYTES).text);
}
