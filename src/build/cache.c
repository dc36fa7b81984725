#include "build/cache.h"

#include "base/files.h"
#include "base/text.h"
#include "os/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void cache_open(struct cache *cache, struct arena *arena, const char *folder) {
    *cache = (struct cache){arena, path_absolute(arena, folder)};
}

void cache_close(struct cache *cache) {
    file_states_release(&cache->states);
}

struct cache_slot cache_slot(struct cache *cache, const char *key, const char *version) {
    struct arena *arena = cache->arena;
    const char *folder =
        arena_printf(arena, "%s/%.24s", cache->folder, digest_sha1(bytes_of(key)).hex);
    return (struct cache_slot){folder, path_join(arena, folder, "reads"),
                               arena_printf(arena, "%s/partial-%d", folder, (int)getpid()),
                               version};
}

static const char *output_path(struct cache *cache, const struct cache_slot *slot,
                               const struct digest *digest) {
    return arena_printf(cache->arena, "%s/%.16s%.16s", slot->folder, digest->hex, slot->version);
}

const char *cache_lookup(struct cache *cache, const struct cache_slot *slot) {
    struct digest digest;
    struct stat status;
    if (!manifest_check(&cache->states, slot->manifest, &digest, &(struct strings){0}) ||
        !*digest.hex)
        return NULL;
    const char *output = output_path(cache, slot, &digest);
    if (stat(output, &status) != 0 || (S_ISREG(status.st_mode) && !status.st_size))
        return NULL;
    /* Its time of modification records when it was last used. */
    if (status.st_mtime < time(NULL) - STALE_SECONDS / 8)
        utimensat(AT_FDCWD, output, NULL, 0);
    return output;
}

static void remove_stale(const struct cache_slot *slot) {
    SCOPED(arena) arena = {0};
    struct strings names = folder_list(&arena, slot->folder);
    struct stat status;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(&arena, slot->folder, names.items[i]);
        if (stat(path, &status) == 0 && status.st_mtime < time(NULL) - STALE_SECONDS)
            path_remove(path);
    }
}

struct reads cache_outside_reads(const struct cache *cache, struct reads reads) {
    const char *own = program_own_path(cache->arena);
    size_t kept = 0;
    for (size_t i = 0; i < reads.count; i++) {
        const char *path = reads.items[i].path;
        if (strcmp(path, own) == 0)
            continue;
        if (!path_is_within(cache->folder, path) ||
            text_starts(path_relative(cache->folder, path), CACHE_CHECKOUTS "/"))
            reads.items[kept++] = reads.items[i];
    }
    reads.count = kept;
    return reads;
}

bool cache_commit(struct cache *cache, const struct cache_slot *slot, struct reads reads,
                  const char **output, struct error *error) {
    struct digest digest;
    bool settled;
    reads = cache_outside_reads(cache, reads);
    remove_stale(slot);
    if (!manifest_write(&cache->states, slot->manifest, &reads, &digest, &settled, error))
        return false;
    *output = output_path(cache, slot, &digest);
    if (!settled || !reads.complete)
        *output = arena_printf(cache->arena, "%s-once-%d-%llu", *output, (int)getpid(),
                               (unsigned long long)reads.started_ns);
    /* Another command may have made the same folder meanwhile. */
    return rename(slot->partial, *output) == 0 || path_is_folder(*output) ||
           error_system(error, "write", *output);
}

static void add_path(struct arena *arena, struct buffer *word, struct strings *paths) {
    if (word->size && !strings_contain(*paths, word->data))
        strings_add(arena, paths, arena_copy(arena, buffer_view(word)));
    buffer_truncate(word, 0);
}

static void split_line(struct arena *arena, struct bytes line, struct strings *paths) {
    SCOPED(buffer) word = {0};
    for (size_t i = 0; i < line.size; i++) {
        bool more = i + 1 < line.size;
        if (line.data[i] == ' ') {
            add_path(arena, &word, paths);
            continue;
        }
        i += more && ((line.data[i] == '\\' && strchr(" #:", line.data[i + 1])) ||
                      (line.data[i] == '$' && line.data[i + 1] == '$'));
        buffer_add(&word, (struct bytes){line.data + i, 1});
    }
    add_path(arena, &word, paths);
}

void depends_parse(struct arena *arena, struct bytes text, struct strings *paths) {
    text = bytes_after(text, ": ");
    bool more = true;
    for (struct bytes line; more && bytes_next_line(&text, &line);) {
        more = line.size && line.data[line.size - 1] == '\\';
        split_line(arena, (struct bytes){line.data, line.size - more}, paths);
    }
}
