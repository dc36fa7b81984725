#include "store/store.h"

#include "base/files.h"
#include "store/import.h"

enum { HISTORY_RUNS = 40 };

bool store_open(const char *state, const char **notice, struct store *store, struct error *error) {
    *store = (struct store){state, notice};
    return import_database(state, notice, error);
}

bool store_put(struct store store, enum collection collection, const json_t *document,
               struct error *error) {
    return document_write(store.state, collection, document, error);
}

/* A damaged receipt is an error: skipping it would show an older run's verdict as the latest. */
bool store_runs(struct store store, const char *prefix, json_t **receipts, struct error *error) {
    SCOPED(arena) arena = {0};
    struct strings ids = {0};
    size_t most = *prefix ? 2 : 1;
    *receipts = json_array();
    bool ok = document_ids(&arena, store.state, COLLECTION_RUNS, prefix, &ids, error);
    for (size_t i = ids.count; ok && i-- > 0 && json_array_size(*receipts) < most;) {
        const char *path = document_path(&arena, store.state, COLLECTION_RUNS, ids.items[i]);
        if (path_exists(path) &&
            json_array_append_new(*receipts,
                                  document_read(store.state, COLLECTION_RUNS, ids.items[i])) != 0) {
            error_set(error, "%s is damaged", path);
            ok = error_hint(error, "run again, or name another run by its id");
        }
    }
    return ok;
}

static json_t *history_entry(const json_t *receipt) {
    json_t *entry = json_object(), *target;
    uint64_t edges = 0;
    JSON_EACH(target, json_object_get(receipt, "targets"))
        edges += json_count(target, "edges");
    json_put_text(entry, "run", json_text(receipt, "run"));
    json_put_text(entry, "verdict", json_text(receipt, "verdict"));
    json_put_text(entry, "commit", json_string_value(json_object_get(receipt, "commit")));
    json_put_count(entry, "findings", json_array_size(json_object_get(receipt, "findings")));
    json_put_count(entry, "edges", edges);
    return entry;
}

bool store_history(struct store store, const char *id, json_t **runs, struct error *error) {
    SCOPED(arena) arena = {0};
    struct strings ids = {0};
    *runs = json_array();
    bool ok = document_ids(&arena, store.state, COLLECTION_RUNS, "", &ids, error);
    while (ids.count && strcmp(ids.items[ids.count - 1], id) != 0)
        ids.count--;
    for (size_t i = ids.count; i-- > 0 && json_array_size(*runs) < HISTORY_RUNS;) {
        json_auto_t *receipt = document_read(store.state, COLLECTION_RUNS, ids.items[i]);
        if (receipt && !json_text_is(receipt, "command", "replay"))
            json_array_insert_new(*runs, 0, history_entry(receipt));
    }
    return ok;
}

/* A new copy without what a receipt adds from known.yaml, the base and the state's paths. */
static json_t *as_stored(const json_t *shown) {
    static const char *const added[] = {"decision", "reason",   "until", "expired",  "base",
                                        "input",    "original", "log",   "reproduce"};
    json_t *finding = json_deep_copy(shown);
    for (size_t i = 0; i < LENGTH(added); i++)
        json_object_del(finding, added[i]);
    if (json_text_is(finding, "status", "known"))
        json_put_text(finding, "status", "new");
    return finding;
}

/* New: the document as the newest receipt that lists it has it; NULL if none does. */
static json_t *recover(const char *state, enum collection collection, const char *id) {
    SCOPED(arena) arena = {0};
    struct strings runs = {0};
    const json_t *shown;
    if (!document_ids(&arena, state, COLLECTION_RUNS, "", &runs, &(struct error){0}))
        return NULL;
    for (size_t i = runs.count; i-- > 0;) {
        json_auto_t *receipt = document_read(state, COLLECTION_RUNS, runs.items[i]);
        JSON_EACH(shown, json_object_get(receipt, collection_name(collection)))
            if (json_text_is(shown, "id", id))
                return collection == COLLECTION_FINDINGS ? as_stored(shown) : json_deep_copy(shown);
    }
    return NULL;
}

bool store_get(struct store store, enum collection collection, const char *prefix,
               json_t **documents, struct error *error) {
    SCOPED(arena) arena = {0};
    struct strings ids = {0};
    *documents = json_array();
    bool ok = document_ids(&arena, store.state, collection, prefix, &ids, error);
    FOR_EACH(id, ids) {
        /* Asked first, because another command may write the file at any moment. */
        bool exists = path_exists(document_path(&arena, store.state, collection, *id));
        json_t *document = document_read(store.state, collection, *id);
        if (!document && (document = recover(store.state, collection, *id)))
            *store.notice = "a file of the state is damaged or missing, so what it held has been "
                            "rebuilt from the last receipt that shows it";
        else if (!document && exists)
            *store.notice = "a file under findings/ or audit/ in the state is damaged, and is "
                            "left out; the inputs of findings are still in their folders";
        json_array_append_new(*documents, document);
    }
    return ok;
}
