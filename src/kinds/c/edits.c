#include "kinds/c/edits.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

enum { LISTING_MAX_BYTES = 1 << 28 };

static const char *listing_path(struct arena *arena, const struct cache_slot *slot) {
    return path_join(arena, slot->folder, "latest");
}

bool edits_note(struct arena *arena, const struct cache_slot *slot, struct bytes listing,
                struct error *error) {
    return file_replace_lazily(listing_path(arena, slot), listing, error);
}

struct listed {
    struct bytes mode, path;
};

static struct listed parse(struct bytes line) {
    struct bytes rest = bytes_after(line, " ");
    return (struct listed){bytes_until(rest, " "),
                           bytes_after(bytes_after(bytes_after(rest, " "), " "), " ")};
}

/* False if the listings differ in more than the contents of regular files. */
static bool find_edited(struct arena *arena, struct bytes before, struct bytes after,
                        struct strings *edited) {
    for (struct bytes old, line; bytes_next_line(&before, &old);) {
        if (!bytes_next_line(&after, &line))
            return false;
        if (bytes_equal(old, line))
            continue;
        struct listed was = parse(old), is = parse(line);
        if (!bytes_equal(was.path, is.path) || !bytes_equal(was.mode, is.mode) ||
            !bytes_start(is.mode, "100"))
            return false;
        strings_add(arena, edited, arena_copy(arena, is.path));
    }
    return !after.size;
}

const char *edits_look_back(struct cache *cache, struct cache_slot slot, struct bytes listing,
                            struct strings *edited) {
    struct arena *arena = cache->arena;
    SCOPED(arena) scratch = {0};
    struct bytes before = file_contents(&scratch, listing_path(arena, &slot), LISTING_MAX_BYTES);
    struct strings paths = {0};
    struct digest version = digest_sha1(before);
    slot.version = version.hex;
    const char *folder = before.size && find_edited(arena, before, listing, &paths)
                             ? cache_lookup(cache, &slot)
                             : NULL;
    if (!folder)
        return NULL;
    struct strings leaves = bytes_split(
        &scratch,
        file_contents(&scratch, path_join(arena, folder, PRODUCT_LEAVES), LISTING_MAX_BYTES), "\n");
    FOR_EACH(path, paths)
        if (!strings_contain(leaves, *path))
            return NULL;
    *edited = paths;
    return folder;
}
