#include "build/cache.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {

    MANIFEST_MAX_BYTES = 1 << 26,
    HASHED_MAX_BYTES = 1 << 22, /* a larger file is known by its size and times alone */

};

void cache_open(struct cache *cache, struct arena *arena, const char *folder) {
    *cache = (struct cache){arena, path_absolute(arena, folder), json_object()};
}

void cache_close(struct cache *cache) {
    json_decref(cache->files);
}

struct cache_slot cache_slot(struct cache *cache, const char *key, struct strings search) {
    struct arena *arena = cache->arena;
    const char *folder =
        arena_printf(arena, "%s/%.24s", cache->folder, digest_sha1(bytes_of(key)).hex);
    const char *partial = arena_printf(arena, "%s/partial-%d", folder, (int)getpid());
    return (struct cache_slot){
        folder, search, partial, arena_printf(arena, "%s.d", partial), {0, 0}};
}

/* Its stamp is empty if the file is missing. */
static json_t *file_facts(struct cache *cache, const char *path) {
    json_t *facts = json_object_get(cache->files, path);
    if (facts)
        return facts;
    facts = json_object();
    json_object_set_new_nocheck(cache->files, path, facts);
    struct stat status;
    if (stat(path, &status) == 0) {
        json_object_set_new(facts, "stamp",
                            json_sprintf("%lld:%llu:%lld.%ld:%lld.%ld", (long long)status.st_size,
                                         (unsigned long long)status.st_ino,
                                         (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                         (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
        json_put_count(facts, "changed_ns",
                       (uint64_t)status.st_ctim.tv_sec * 1000000000 +
                           (uint64_t)status.st_ctim.tv_nsec);
    }
    return facts;
}

static const char *file_hash(json_t *facts, const char *path) {
    if (!json_object_get(facts, "hash")) {
        struct buffer contents = {0};
        struct error ignored;
        bool read = file_read(path, HASHED_MAX_BYTES, &contents, &ignored);
        json_put_text(
            facts, "hash",
            digest_sha1(read ? buffer_view(&contents) : bytes_of(json_text(facts, "stamp"))).hex);
        buffer_release(&contents);
    }
    return json_text(facts, "hash");
}

/* Adds a file that was read to the output's name, with the namesakes that could hide it. */
static void add_to_name(struct cache *cache, const struct cache_slot *slot, const char *path,
                        const char *hash, struct buffer *name) {
    buffer_printf(name, "%s %s", hash, path);
    struct buffer namesake = {0};
    for (size_t i = 0; i < slot->search.count; i++) {
        buffer_truncate(&namesake, 0);
        buffer_printf(&namesake, "%s/%s", slot->search.items[i], path_name(path));
        buffer_add_text(name, *json_text(file_facts(cache, namesake.data), "stamp") ? "+" : "-");
    }
    buffer_release(&namesake);
}

static const char *output_path(struct cache *cache, const struct cache_slot *slot,
                               struct buffer *name) {
    const char *path =
        arena_printf(cache->arena, "%s/%.16s", slot->folder, digest_sha1(buffer_view(name)).hex);
    buffer_release(name);
    return path;
}

/* A line of the manifest is a file's stamp, hash and path. An unchanged stamp saves reading it. */
const char *cache_lookup(struct cache *cache, const struct cache_slot *slot) {
    struct buffer manifest = {0}, name = {0}, path = {0}, hash = {0};
    struct error ignored;
    bool ok = file_read(path_join(cache->arena, slot->folder, "manifest"), MANIFEST_MAX_BYTES,
                        &manifest, &ignored);
    for (struct bytes rest = buffer_view(&manifest), line; ok && bytes_next_line(&rest, &line);) {
        buffer_set(&hash, bytes_until(bytes_after(line, " "), " "));
        buffer_set(&path, bytes_after(bytes_after(line, " "), " "));
        json_t *facts = file_facts(cache, path.data);
        bool unchanged = bytes_equal(bytes_until(line, " "), bytes_of(json_text(facts, "stamp")));
        add_to_name(cache, slot, path.data, unchanged ? hash.data : file_hash(facts, path.data),
                    &name);
    }
    const char *output = output_path(cache, slot, &name);
    struct stat status;
    ok = ok && manifest.size && stat(output, &status) == 0 && status.st_size > 0;
    buffer_release(&manifest);
    buffer_release(&path);
    buffer_release(&hash);
    return ok ? output : NULL;
}

bool cache_files_read(struct cache *cache, const struct cache_slot *slot, struct strings *paths) {
    struct arena scratch = {0};
    struct bytes rest =
        file_contents(&scratch, path_join(&scratch, slot->folder, "manifest"), MANIFEST_MAX_BYTES);
    bool known = rest.size > 0;
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        const char *path = arena_copy(&scratch, bytes_after(bytes_after(line, " "), " "));
        if (!text_starts(path, "/usr/include/") && !text_starts(path, "/usr/lib/"))
            strings_add(cache->arena, paths, path_absolute(cache->arena, path));
    }
    arena_release(&scratch);
    return known;
}

bool cache_begin(struct cache_slot *slot, struct error *error) {
    clock_gettime(CLOCK_REALTIME, &slot->started);
    return folder_make(slot->folder, error);
}

void cache_abandon(const struct cache_slot *slot) {
    unlink(slot->partial_output);
    unlink(slot->partial_depends);
}

static void remove_stale(struct arena *arena, const struct cache_slot *slot) {
    struct strings paths = {0};
    struct error ignored;
    struct stat status;
    bool listed = folder_files(arena, slot->folder, &paths, &ignored);
    for (size_t i = 0; listed && i < paths.count; i++)
        if (stat(paths.items[i], &status) == 0 &&
            status.st_mtime < slot->started.tv_sec - STALE_SECONDS &&
            status.st_atime < slot->started.tv_sec - STALE_SECONDS)
            unlink(paths.items[i]);
}

bool cache_commit(struct cache *cache, const struct cache_slot *slot, const char **output,
                  struct error *error) {
    struct arena scratch = {0};
    struct buffer text = {0}, manifest = {0}, name = {0};
    struct strings paths = {0};
    uint64_t started_ns =
        (uint64_t)slot->started.tv_sec * 1000000000 + (uint64_t)slot->started.tv_nsec;
    bool trusted = file_read(slot->partial_depends, MANIFEST_MAX_BYTES, &text, error);
    depends_parse(&scratch, buffer_view(&text), &paths);
    for (size_t i = 0; i < paths.count; i++) {
        /* The cache's own files are named by their contents, and are in the command already. */
        if (text_starts(paths.items[i], cache->folder))
            continue;
        json_t *facts = file_facts(cache, paths.items[i]);
        const char *hash = file_hash(facts, paths.items[i]);
        trusted &= *json_text(facts, "stamp") && json_count(facts, "changed_ns") < started_ns;
        buffer_printf(&manifest, "%s %s %s\n", json_text(facts, "stamp"), hash, paths.items[i]);
        add_to_name(cache, slot, paths.items[i], hash, &name);
    }
    /* If a file changed under the command, or its list cannot be read, no lookup may find this. */
    if (!trusted)
        buffer_printf(&name, "%s %llu", slot->partial_output, (unsigned long long)started_ns);
    *output = output_path(cache, slot, &name);
    remove_stale(&scratch, slot);
    bool ok =
        (rename(slot->partial_output, *output) == 0 || error_system(error, "write", *output)) &&
        (!trusted || file_replace_lazily(path_join(&scratch, slot->folder, "manifest"),
                                         buffer_view(&manifest), error));
    cache_abandon(slot);
    buffer_release(&text);
    buffer_release(&manifest);
    arena_release(&scratch);
    return ok;
}

static void add_path(struct arena *arena, struct buffer *word, struct strings *paths) {
    if (word->size && !strings_contain(*paths, word->data))
        strings_add(arena, paths, arena_copy(arena, buffer_view(word)));
    buffer_truncate(word, 0);
}

static void split_line(struct arena *arena, struct bytes line, struct strings *paths) {
    struct buffer word = {0};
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
    buffer_release(&word);
}

void depends_parse(struct arena *arena, struct bytes text, struct strings *paths) {
    struct buffer whole = {0};
    text = bytes_after(text, ": ");
    bool more = true;
    for (struct bytes line; more && bytes_next_line(&text, &line);) {
        more = line.size && line.data[line.size - 1] == '\\';
        line = bytes_trim((struct bytes){line.data, line.size - more});
        /* The GNU linker writes a path a line, and does not escape its spaces. */
        buffer_set(&whole, line);
        if (path_exists(whole.data))
            add_path(arena, &whole, paths);
        else
            split_line(arena, line, paths);
    }
    buffer_release(&whole);
}
