#include "corpus/folder.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/units.h"
#include "engine/pool.h"
#include "os/events.h"

#include <sys/stat.h>

bool corpus_save(const char *folder, struct bytes input, bool *added, struct error *error) {
    SCOPED(buffer) path = {0};
    struct stat status;
    buffer_printf(&path, "%s/%s", folder, digest_sha1(input).hex);
    /* A power cut can leave a file short, because these writes do not wait for the disk. */
    bool present = stat(path.data, &status) == 0 && (size_t)status.st_size == input.size;
    bool ok = present || file_replace_lazily(path.data, input, error);
    *added = ok && !present;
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

static int by_staying(const void *left, const void *right) {
    const struct corpus_file *a = left, *b = right;
    return a->leaving != b->leaving ? a->leaving - b->leaving : by_size(left, right);
}

static int by_first_to_go(const void *left, const void *right) {
    const struct corpus_file *a = left, *b = right;
    if (a->needless != b->needless)
        return a->needless ? -1 : 1;
    return a->written != b->written ? (a->written < b->written ? -1 : 1) : by_size(right, left);
}

struct corpus corpus_of_paths(struct arena *arena, struct strings paths) {
    struct corpus corpus = {0};
    struct stat status;
    for (size_t i = 0; i < paths.count; i++)
        if (stat(paths.items[i], &status) == 0)
            *LIST_PUSH(arena, &corpus) = (struct corpus_file){.path = paths.items[i],
                                                              .size = (uint64_t)status.st_size,
                                                              .written = status.st_mtime};
    LIST_SORT(corpus, by_size);
    return corpus;
}

bool corpus_list(struct arena *arena, const char *folder, struct corpus *corpus,
                 struct error *error) {
    struct strings paths = {0};
    bool ok = folder_files(arena, folder, &paths, error);
    *corpus = ok ? corpus_of_paths(arena, paths) : (struct corpus){0};
    return ok;
}

/* Counts the files that are not removed. One that is leaving counts only `with_leaving`. */
static struct corpus_total count_files(const struct corpus *corpus, bool with_leaving) {
    struct corpus_total total = {0};
    FOR_EACH(file, *corpus)
        if (!file->removed && (with_leaving || !file->leaving))
            total = (struct corpus_total){total.files + 1, total.bytes + file->size};
    return total;
}

struct corpus_total corpus_total(const struct corpus *corpus) {
    return count_files(corpus, true);
}

static bool is_past(struct corpus_total total, struct retention limits) {
    return (limits.max_count && total.files > limits.max_count) ||
           (limits.max_size && total.bytes > limits.max_size);
}

bool corpus_is_crowded(const struct corpus *corpus, struct retention limits) {
    return is_past(count_files(corpus, false), limits);
}

void corpus_choose_old(struct corpus *corpus, struct retention limits) {
    time_t present = time(NULL);
    if (!limits.max_age || !corpus->count)
        return;
    for (size_t i = 0; i < corpus->count; i++)
        corpus->items[i].leaving = difftime(present, corpus->items[i].written) > limits.max_age;
    LIST_SORT(*corpus, by_staying);
}

void corpus_choose_surplus(struct corpus *corpus, struct retention limits, bool only_needless) {
    struct corpus_total total = count_files(corpus, false);
    if (is_past(total, limits))
        LIST_SORT(*corpus, by_first_to_go);
    for (size_t i = 0; i < corpus->count && is_past(total, limits); i++) {
        struct corpus_file *file = &corpus->items[i];
        if (file->leaving || (only_needless && !file->needless))
            continue;
        file->leaving = true;
        total.files--;
        total.bytes -= file->size;
    }
}

bool corpus_copy_all(const char *from, const char *to, struct error *error) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) input = {0};
    struct strings names = {0};
    bool added, ok = folder_names(&arena, path_join(&arena, from, "corpus"), &names, error);
    for (size_t t = 0; ok && t < names.count; t++) {
        const char *ours = arena_printf(&arena, "%s/corpus/%s", to, names.items[t]);
        struct strings paths = {0};
        ok = folder_files(&arena, arena_printf(&arena, "%s/corpus/%s", from, names.items[t]),
                          &paths, error);
        for (size_t i = 0; ok && i < paths.count && !events_interrupt(); i++)
            ok = !file_read(paths.items[i], INPUT_MAX_BYTES, &input, &(struct error){0}) ||
                 corpus_save(ours, buffer_view(&input), &added, error);
    }
    return ok;
}

bool refuse_large_input(struct error *error, const char *name) {
    return error_refuse(error, "leave it out, or cut it down: small inputs find more",
                        "%s is larger than the limit of %s for an input", name,
                        label_size(INPUT_MAX_BYTES).text);
}
