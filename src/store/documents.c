#include "store/documents.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"

#include <fcntl.h>

enum { ORDER_MAX_BYTES = 1 << 28 };

/* A document is <folder>/<id><ending>. */
static const struct layout {
    const char *name, *folder, *ending, *id_key;
} layouts[] = {
    [COLLECTION_RUNS] = {"runs", "runs", "/receipt.json", "run"},
    [COLLECTION_FINDINGS] = {"findings", "findings", "/finding.json", "id"},
    [COLLECTION_CARDS] = {"cards", "audit/cards", ".json", "id"},
    [COLLECTION_REPORTS] = {"reports", "audit/reports", ".json", "id"},
    [COLLECTION_REJECTIONS] = {"rejections", "audit/rejections", ".json", "id"},
};

const char *collection_name(enum collection collection) {
    return layouts[collection].name;
}

const char *document_id(enum collection collection, const json_t *document) {
    return json_text(document, layouts[collection].id_key);
}

const char *document_path(struct arena *arena, const char *state, enum collection collection,
                          const char *id) {
    return arena_printf(arena, "%s/%s/%s%s", state, layouts[collection].folder, id,
                        layouts[collection].ending);
}

/* Ids tell the time only to the second, and a copy of the state may lose the times of its files, so
 * the order is a file of its own. */
static const char *order_path(struct arena *arena, const char *state, enum collection collection) {
    return arena_printf(arena, "%s/%s.order", state, layouts[collection].folder);
}

static bool is_whole(enum collection collection, const json_t *document) {
    const json_t *targets = json_object_get(document, "targets");
    return collection != COLLECTION_FINDINGS || (targets && json_is_texts(targets));
}

json_t *document_read(const char *state, enum collection collection, const char *id) {
    SCOPED(arena) arena = {0};
    json_auto_t *document = json_read_file(document_path(&arena, state, collection, id));
    bool intact =
        strcmp(document_id(collection, document), id) == 0 && is_whole(collection, document);
    return intact ? json_incref(document) : NULL;
}

/* The line also starts with a line feed, in case a full disk has cut the one before it. */
bool document_add_to_order(const char *state, enum collection collection, const char *id,
                           struct error *error) {
    SCOPED(arena) arena = {0};
    const char *path = order_path(&arena, state, collection),
               *line = arena_printf(&arena, "\n%s\n", id);
    if (file_mentions(path, line))
        return true;
    if (!folder_make(path_folder(&arena, path), error))
        return false;
    SCOPED_FD int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    return (fd >= 0 && write_all(fd, bytes_of(line))) || error_system(error, "write", path);
}

bool document_write(const char *state, enum collection collection, const json_t *document,
                    struct error *error) {
    const char *id = document_id(collection, document);
    if (!*id || *id == '.' || strpbrk(id, "/\n"))
        return error_set(error, "'%s' cannot be the id of one of the %s", id,
                         collection_name(collection));
    SCOPED(arena) arena = {0};
    SCOPED(buffer) text = {0};
    json_write(&text, document);
    /* Only findings are synced to the disk, because the wait counts against the time box. */
    return document_add_to_order(state, collection, id, error) &&
           (collection == COLLECTION_FINDINGS ? file_replace : file_replace_lazily)(
               document_path(&arena, state, collection, id), buffer_view(&text), error);
}

/* Ids that the order lacks come first, sorted. */
bool document_ids(struct arena *arena, const char *state, enum collection collection,
                  const char *prefix, struct strings *ids, struct error *error) {
    const struct layout *layout = &layouts[collection];
    const char *ending = *layout->ending == '/' ? "" : layout->ending;
    struct strings names = {0}, listed = {0};
    if (!folder_names(arena, path_join(arena, state, layout->folder), &names, error))
        return false;
    SCOPED(map) unlisted = {0};
    for (size_t i = 0; i < names.count; i++)
        if (text_starts(names.items[i], prefix) && text_ends(names.items[i], ending))
            map_add(&unlisted,
                    arena_copy(arena, (struct bytes){names.items[i],
                                                     strlen(names.items[i]) - strlen(ending)}));
    struct bytes rest = file_contents(arena, order_path(arena, state, collection), ORDER_MAX_BYTES);
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        const char *id = arena_copy(arena, line);
        if (map_has(&unlisted, id))
            strings_add(arena, &listed, id);
        map_remove(&unlisted, id);
    }
    strings_extend(arena, ids, map_keys(arena, &unlisted));
    strings_extend(arena, ids, listed);
    return true;
}
