/* The first line is the digest and whether the list is complete. Each other is a path's use, stamp,
 * state and name. A file whose stamp is unchanged is not read again. */
#include "build/manifest.h"

#include "base/files.h"
#include "base/text.h"
#include "os/process.h"

#include <sys/stat.h>

enum {
    MANIFEST_MAX_BYTES = 1 << 28,
    HASHED_MAX_BYTES = 1 << 22, /* a larger file is known by its size and times alone */
};

#define ABSENT "absent"
#define UNSETTLED "unsettled"

static const uint64_t second_ns = 1000000000;

struct file_state {
    const char *path;
    const char *stamp; /* changes with every write, whatever happens to the time of modification */
    const char *contents; /* NULL until it is needed */
    struct stat status;
    bool exists;
};

struct entry {
    enum read_use use;
    struct bytes stamp, state, path;
};

void file_states_release(struct file_states *states) {
    map_release(&states->by_path);
    arena_release(&states->arena);
    *states = (struct file_states){0};
}

static void look(struct arena *arena, const char *path, struct file_state *file) {
    const struct stat *status = &file->status;
    const char *before = file->stamp;
    file->path = *path == '/' ? path : program_find(arena, path);
    file->exists = file->path && stat(file->path, &file->status) == 0;
    file->stamp = !file->exists
                      ? ABSENT
                      : arena_printf(arena, "%lld:%llu:%lld.%ld", (long long)status->st_size,
                                     (unsigned long long)status->st_ino,
                                     (long long)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    if (before && strcmp(before, file->stamp) != 0)
        file->contents = NULL;
}

static struct file_state *state_of(struct file_states *states, struct bytes path, bool afresh) {
    SCOPED(buffer) name = {0};
    buffer_add(&name, path);
    struct file_state *known = map_get(&states->by_path, buffer_text(&name)),
                      *file = known ? known : arena_take(&states->arena, sizeof *file);
    if (!known)
        map_put(&states->by_path, buffer_text(&name), file);
    if (!known || afresh)
        look(&states->arena, arena_copy(&states->arena, path), file);
    return file;
}

static const char *hash_contents(struct arena *arena, const struct file_state *file) {
    const char *path = file->path;
    SCOPED(arena) scratch = {0};
    struct strings names = {0};
    struct bytes contents =
        S_ISDIR(file->status.st_mode) && folder_names(&scratch, path, &names, &(struct error){0})
            ? bytes_of(strings_join(&scratch, names, "/"))
            : file_contents(&scratch, path, HASHED_MAX_BYTES);
    return arena_printf(arena, "%.24s%s", digest_sha1(contents).hex,
                        file->status.st_mode & S_IXUSR ? "x" : "");
}

/* The part of the path's state that this kind of use depends on. */
static const char *describe(struct arena *arena, struct file_state *file, enum read_use use) {
    const struct stat *status = &file->status;
    bool large = status->st_size > HASHED_MAX_BYTES;
    if (!file->exists)
        return ABSENT;
    if (!S_ISREG(status->st_mode) && use != USE_LISTED)
        return S_ISDIR(status->st_mode) ? "folder" : "special";
    /* A package's files have the same size and time on every machine, and its tools are large. */
    if (S_ISREG(status->st_mode) && (large || use != USE_READ) && path_is_system(file->path))
        return arena_printf(arena, "%lld:%lld.%ld", (long long)status->st_size,
                            (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    if (!file->contents)
        file->contents = large ? file->stamp : hash_contents(arena, file);
    return file->contents;
}

static bool is_settled(const struct file_state *file, enum read_use use, uint64_t started_ns) {
    struct timespec changed = file->status.st_ctim;
    if (!file->exists)
        return use == USE_ABSENT || use == USE_TESTED;
    if (!S_ISREG(file->status.st_mode) && use != USE_LISTED)
        return use != USE_ABSENT;
    /* Some file systems round times down, by up to two seconds. */
    return (uint64_t)changed.tv_sec * second_ns +
               (changed.tv_nsec ? (uint64_t)changed.tv_nsec : 2 * second_ns) <
           started_ns;
}

static void summarise(struct buffer *summary, struct bytes state, struct bytes path) {
    buffer_add(summary, state);
    buffer_add_text(summary, " ");
    buffer_add(summary, path);
    buffer_add_text(summary, "\n");
}

bool manifest_write(struct file_states *states, const char *path, const struct reads *reads,
                    struct digest *digest, bool *settled, struct error *error) {
    SCOPED(buffer) entries = {0}, summary = {0};
    *settled = true;
    FOR_EACH(read, *reads) {
        struct file_state *file = state_of(states, bytes_of(read->path), true);
        const char *state = describe(&states->arena, file, read->use);
        bool sure = is_settled(file, read->use, reads->started_ns);
        *settled &= sure;
        buffer_printf(&entries, "%c%s %s %s\n", read->use, sure ? file->stamp : UNSETTLED,
                      sure ? state : UNSETTLED, read->path);
        summarise(&summary, bytes_of(state), bytes_of(read->path));
    }
    *digest = digest_sha1(buffer_view(&summary));
    buffer_truncate(&summary, 0);
    buffer_printf(&summary, "%s %d\n%s", digest->hex, reads->complete, buffer_text(&entries));
    return file_replace_lazily(path, buffer_view(&summary), error);
}

static struct bytes take_word(struct bytes *line) {
    const char *space = memchr(line->data, ' ', line->size);
    struct bytes word = {line->data, space ? (size_t)(space - line->data) : 0};
    *line = (struct bytes){word.data + word.size + !!space, line->size - word.size - !!space};
    return word;
}

static bool next_entry(struct bytes *rest, struct entry *entry) {
    struct bytes line;
    if (!bytes_next_line(rest, &line) || !line.size)
        return false;
    entry->use = (enum read_use)line.data[0];
    entry->path = (struct bytes){line.data + 1, line.size - 1};
    entry->stamp = take_word(&entry->path);
    entry->state = take_word(&entry->path);
    return true;
}

bool manifest_check(struct file_states *states, const char *path, struct digest *digest,
                    struct strings *changed) {
    SCOPED(buffer) text = {0}, summary = {0};
    struct bytes rest = {0}, header = {0};
    size_t before = changed->count;
    if (file_read(path, MANIFEST_MAX_BYTES, &text, &(struct error){0}))
        rest = buffer_view(&text);
    bool known = bytes_next_line(&rest, &header);
    for (struct entry entry; next_entry(&rest, &entry);) {
        struct file_state *file = state_of(states, entry.path, false);
        struct bytes state = entry.state;
        if (!bytes_equal(entry.stamp, bytes_of(file->stamp))) {
            state = bytes_of(describe(&states->arena, file, entry.use));
            if (!bytes_equal(state, entry.state))
                strings_add(&states->arena, changed, arena_copy(&states->arena, entry.path));
        }
        summarise(&summary, state, entry.path);
    }
    struct bytes stored = known ? take_word(&header) : header;
    *digest = (struct digest){0};
    if (changed->count > before)
        *digest = digest_sha1(buffer_view(&summary));
    else if (stored.size && stored.size < sizeof digest->hex)
        memcpy(digest->hex, stored.data, stored.size);
    return known;
}

void manifest_read(struct arena *arena, const char *path, struct reads *reads) {
    struct bytes rest = file_contents(arena, path, MANIFEST_MAX_BYTES), header;
    reads->complete &= bytes_next_line(&rest, &header) && bytes_contain(header, " 1");
    for (struct entry entry; next_entry(&rest, &entry);)
        *LIST_PUSH(arena, reads) = (struct read){arena_copy(arena, entry.path), entry.use};
}

void reads_deduplicate(struct reads *reads) {
    SCOPED(map) met = {0};
    size_t kept = 0;
    for (size_t i = 0; i < reads->count; i++)
        if (map_add(&met, reads->items[i].path))
            reads->items[kept++] = reads->items[i];
    reads->count = kept;
}
