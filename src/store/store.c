#include "store/store.h"

#include "base/files.h"
#include "base/lock.h"
#include "store/papers.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

/* A wait for another writer comes out of the box. */
enum { BUSY_MS = 1000, BUSY_AGAIN_MS = 20, IMAGE_MAX_BYTES = 1 << 30, JOURNAL_MODE_AT = 18 };

#define ROW_FORMAT (JSON_COMPACT | JSON_REAL_PRECISION(15))
#define PUT_RUN "INSERT INTO runs VALUES(?1, ?2) ON CONFLICT(id) DO UPDATE SET receipt = ?2"
#define ADD_FINDING "INSERT OR IGNORE INTO findings VALUES(?1, ?2)"
#define PUT_FINDING "INSERT INTO findings VALUES(?1, ?2) ON CONFLICT(id) DO UPDATE SET finding = ?2"

struct store {
    struct arena arena;
    const char *state, *path, *lock_path;
    const char *stale_path; /* is there while files are newer than their rows */
    const char **notice;
    bool damaged, busy; /* that is why the last statement failed */
    sqlite3 *db;
    bool on_network; /* then `db` is in memory, and the file is only ever read or replaced whole */
};

/* Entry n takes the schema from version n to n + 1. An entry that has been released never changes.
 */
static const char *const migrations[] = {
    "CREATE TABLE runs(id TEXT PRIMARY KEY, receipt TEXT NOT NULL);"
    "CREATE TABLE findings(id TEXT PRIMARY KEY, finding TEXT NOT NULL);"
    "CREATE TABLE probes(target TEXT NOT NULL, input_sha1 TEXT NOT NULL, outcome TEXT NOT NULL,"
    " seen TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, PRIMARY KEY(target, input_sha1, outcome));",
    "CREATE TABLE cards(id TEXT PRIMARY KEY, document TEXT NOT NULL);"
    "CREATE TABLE reports(id TEXT PRIMARY KEY, document TEXT NOT NULL);"
    "CREATE TABLE rejections(id TEXT PRIMARY KEY, document TEXT NOT NULL);",
};

static bool fail(struct store *store, struct error *error) {
    int code = sqlite3_errcode(store->db);
    store->damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
    store->busy = code == SQLITE_BUSY;
    error_set(error, "cannot use %s: %s", store->path, sqlite3_errmsg(store->db));
    return error_hint(error,
                      code == SQLITE_BUSY
                          ? "close the program that holds it locked"
                          : "check that the disk has room and that the folder can be written");
}

static bool run(struct store *store, const char *sql, struct error *error) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(store, error);
}

/* Binds `texts`, up to a NULL. If there is a `rows` array, it gets each first column, as JSON. */
static bool step_through(struct store *store, const char *sql, const char *const *texts,
                         json_t *rows, struct error *error) {
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL);
    for (int i = 0; status == SQLITE_OK && texts[i]; i++)
        status = sqlite3_bind_text(statement, i + 1, texts[i], -1, SQLITE_STATIC);
    bool sound = true;
    while (sound && (status == SQLITE_OK || status == SQLITE_ROW) &&
           (status = sqlite3_step(statement)) == SQLITE_ROW)
        sound =
            json_array_append_new(rows, json_loads((const char *)sqlite3_column_text(statement, 0),
                                                   JSON_DECODE_ANY, NULL)) == 0;
    store->damaged = !sound;
    bool ok = sound ? status == SQLITE_DONE || fail(store, error)
                    : error_set(error, "cannot use %s: a row is not JSON", store->path);
    sqlite3_finalize(statement);
    return ok;
}

static bool load_image(struct store *store, struct error *error) {
    struct buffer file = {0};
    if (!store->on_network || !path_exists(store->path))
        return true;
    bool ok = file_read(store->path, IMAGE_MAX_BYTES, &file, error);
    unsigned char *image =
        ok && file.size > JOURNAL_MODE_AT + 1 ? sqlite3_malloc64(file.size) : NULL;
    if (image) {
        memcpy(image, file.data, file.size);
        image[JOURNAL_MODE_AT] = image[JOURNAL_MODE_AT + 1] = 1; /* memory has no WAL */
        ok = sqlite3_deserialize(
                 store->db, "main", image, (sqlite3_int64)file.size, (sqlite3_int64)file.size,
                 SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE) == SQLITE_OK ||
             fail(store, error);
    }
    buffer_release(&file);
    return ok;
}

static bool save_image(struct store *store, struct error *error) {
    sqlite3_int64 size = 0;
    char *image = store->on_network ? (char *)sqlite3_serialize(store->db, "main", &size, 0) : NULL;
    bool ok = !store->on_network ||
              (image ? file_replace(store->path, (struct bytes){image, (size_t)size}, error)
                     : fail(store, error));
    sqlite3_free(image);
    return ok;
}

static bool migrate(struct store *store, bool *is_new, struct error *error) {
    json_t *rows = json_array();
    bool ok = step_through(store, "PRAGMA user_version", (const char *[]){NULL}, rows, error);
    size_t version = (size_t)json_integer_value(json_array_get(rows, 0));
    json_decref(rows);
    *is_new = version == 0;
    if (ok && version > LENGTH(migrations)) {
        error_usage(error, "%s has schema version %zu, and this fuzzgate reads up to %zu",
                    store->path, version, LENGTH(migrations));
        return error_hint(error, "upgrade fuzzgate, or choose another folder with --state");
    }
    ok = ok && run(store, "PRAGMA synchronous=NORMAL; PRAGMA journal_mode=WAL", error);
    for (; ok && version < LENGTH(migrations); version++)
        ok = run(store,
                 arena_printf(&store->arena, "BEGIN IMMEDIATE; %s PRAGMA user_version=%zu; COMMIT",
                              migrations[version], version + 1),
                 error) &&
             save_image(store, error);
    return ok;
}

/* Takes over `document`, which may be NULL. */
static bool restore(struct store *store, const char *sql, const char *id, json_t *document,
                    struct error *error) {
    char *text = document ? json_dumps(document, ROW_FORMAT) : NULL;
    bool ok = !text || step_through(store, sql, (const char *[]){id, text, NULL}, NULL, error);
    free(text);
    json_decref(document);
    return ok;
}

static bool restore_runs(struct store *store, const char *put_shown, struct error *error) {
    struct strings ids = papers_of_runs(&store->arena, store->state);
    bool ok = true;
    for (size_t i = 0; ok && i < ids.count; i++) {
        json_t *receipt = papers_receipt(store->state, ids.items[i]), *item;
        JSON_EACH(item, json_object_get(receipt, "findings"))
            ok = ok && restore(store, put_shown, json_text(item, "id"), papers_row_of(item), error);
        JSON_EACH(item, json_object_get(receipt, "reports"))
            ok = ok && restore(store, "INSERT OR REPLACE INTO reports VALUES(?1, ?2)",
                               json_text(item, "id"), json_incref(item), error);
        ok = ok && restore(store, PUT_RUN, ids.items[i], json_incref(receipt), error);
        json_decref(receipt);
    }
    return ok;
}

static bool restore_findings(struct store *store, struct strings ids, const char *sql,
                             struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < ids.count; i++)
        ok = restore(store, sql, ids.items[i], papers_finding(store->state, ids.items[i]), error);
    return ok;
}

/* A finding's own file is newer than any receipt that shows it. */
static bool restore_all(struct store *store, bool is_empty, struct error *error) {
    unlink(store->stale_path);
    bool ok = run(store, "BEGIN IMMEDIATE", error) &&
              restore_runs(store, is_empty ? PUT_FINDING : ADD_FINDING, error) &&
              restore_findings(store, papers_of_findings(&store->arena, store->state), PUT_FINDING,
                               error) &&
              run(store, "COMMIT", error);
    if (!ok)
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return ok && save_image(store, error);
}

/* A kill between a finding's file and its row leaves one without a row. So may damage that SQLite
 * does not notice. */
static bool restore_strays(struct store *store, struct error *error) {
    struct strings ids = papers_of_findings(&store->arena, store->state), strays = {0};
    json_t *rows = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < ids.count; i++) {
        ok = step_through(store, "SELECT 1 FROM findings WHERE id = ?1",
                          (const char *[]){ids.items[i], NULL}, rows, error);
        if (!json_array_size(rows))
            strings_add(&store->arena, &strays, ids.items[i]);
        json_array_clear(rows);
    }
    json_decref(rows);
    return ok && (!strays.count || (restore_findings(store, strays, ADD_FINDING, error) &&
                                    save_image(store, error)));
}

/* In place, so that other processes which have the file open go on with it. The caller holds the
 * lock. */
static bool rebuild(struct store *store, struct error *error) {
    const char *kept = arena_printf(&store->arena, "%s.damaged", store->path);
    bool is_new;
    if (!file_copy(store->path, kept, error))
        return false;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_RESET_DATABASE, 1, NULL);
    bool ok = run(store, "VACUUM", error);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_RESET_DATABASE, 0, NULL);
    *store->notice = "state.db was damaged, and has been rebuilt from the files of runs and "
                     "findings; the old one is kept as state.db.damaged";
    return ok && migrate(store, &is_new, error) && restore_all(store, true, error);
}

/* Another program holds the database. The files have it all, so a later command writes the rows. */
static bool put_off(struct store *store, struct error *error) {
    if (!store->busy)
        return false;
    sqlite3_busy_timeout(store->db, BUSY_AGAIN_MS);
    *store->notice = "another program holds state.db locked; lists may be out of date until it "
                     "lets go, and nothing is lost";
    return file_replace_lazily(store->stale_path, bytes_of(""), error);
}

bool store_open(const char *state, const char **notice, struct store **result,
                struct error *error) {
    struct store *store = memory_zeroed(sizeof *store);
    bool is_new = false;
    store->state = arena_copy(&store->arena, bytes_of(state));
    store->path = path_join(&store->arena, state, "state.db");
    store->notice = notice;
    store->stale_path = arena_printf(&store->arena, "%s.stale", store->path);
    /* SQLite does not wait for another process that is switching the same new file to WAL. */
    int lock =
        lock_take_brief(store->lock_path = arena_printf(&store->arena, "%s.lock", store->path));
    store->on_network = path_is_on_network(state);
    bool ok = lock_check(lock, store->lock_path, error);
    ok = ok &&
         (sqlite3_open(store->on_network ? ":memory:" : path_absolute(&store->arena, store->path),
                       &store->db) == SQLITE_OK ||
          fail(store, error));
    ok = ok && sqlite3_busy_timeout(store->db, BUSY_MS) == SQLITE_OK && load_image(store, error) &&
         migrate(store, &is_new, error) &&
         ((is_new || path_exists(store->stale_path) ? restore_all(store, is_new, error)
                                                    : restore_strays(store, error)) ||
          put_off(store, error));
    if (ok && is_new && papers_of_runs(&store->arena, state).count)
        *notice = "state.db was missing or empty, and has been rebuilt from the files of runs and "
                  "findings";
    ok = ok || (store->damaged && rebuild(store, error));
    lock_release(lock);
    if (!ok)
        store_close(store);
    *result = ok ? store : NULL;
    return ok;
}

void store_close(struct store *store) {
    if (!store)
        return;
    sqlite3_close(store->db);
    arena_release(&store->arena);
    free(store);
}

/* One without `rows` writes. */
static bool query(struct store *store, const char *sql, const char *const *texts, json_t *rows,
                  struct error *error) {
    int lock = store->on_network && !rows ? lock_take_brief(store->lock_path) : LOCK_FAILED;
    store->damaged = store->busy = false;
    bool ok = load_image(store, error) && step_through(store, sql, texts, rows, error);
    if (!ok && store->damaged) {
        lock = lock < 0 ? lock_take_brief(store->lock_path) : lock;
        json_array_clear(rows);
        ok = rebuild(store, error) && step_through(store, sql, texts, rows, error);
    }
    ok = ok ? rows || save_image(store, error) : !rows && put_off(store, error);
    lock_release(lock);
    return ok;
}

static bool put(struct store *store, const char *sql, const char *id, const json_t *document,
                struct error *error) {
    char *text = json_dumps(document, ROW_FORMAT);
    bool ok = query(store, sql, (const char *[]){id, text, NULL}, NULL, error);
    free(text);
    return ok;
}

bool store_put_run(struct store *store, const json_t *receipt, struct error *error) {
    return put(store, PUT_RUN, json_text(receipt, "run"), receipt, error);
}

bool store_put_finding(struct store *store, const json_t *finding, struct error *error) {
    return put(store, PUT_FINDING, json_text(finding, "id"), finding, error);
}

bool store_runs(struct store *store, const char *prefix, json_t **receipts, struct error *error) {
    *receipts = json_array();
    return query(
        store,
        "SELECT receipt FROM runs WHERE substr(id, 1, length(?1)) = ?1 ORDER BY rowid DESC LIMIT 2",
        (const char *[]){prefix, NULL}, *receipts, error);
}

bool store_history(struct store *store, const char *id, json_t **runs, struct error *error) {
    *runs = json_array();
    return query(
        store,
        "SELECT json_object('run', id, 'verdict', json_extract(receipt, '$.verdict'),"
        " 'commit', json_extract(receipt, '$.commit'), 'findings', "
        "json_array_length(receipt, '$.findings'),"
        " 'edges', (SELECT sum(json_extract(value, '$.edges')) FROM json_each(receipt, "
        "'$.targets')))"
        " FROM (SELECT rowid AS place, * FROM runs WHERE rowid <= (SELECT rowid FROM runs "
        "WHERE id = ?1)"
        " AND json_extract(receipt, '$.command') != 'replay' ORDER BY rowid DESC LIMIT 40) "
        "ORDER BY place",
        (const char *[]){id, NULL}, *runs, error);
}

bool store_findings(struct store *store, const char *prefix, json_t **findings,
                    struct error *error) {
    *findings = json_array();
    return query(store,
                 "SELECT finding FROM findings WHERE id >= ?1 AND id < ?1 || '~' ORDER BY rowid",
                 (const char *[]){prefix, NULL}, *findings, error);
}

bool store_add_probe(struct store *store, const char *target, const char *input_sha1,
                     const char *outcome, struct error *error) {
    return query(store,
                 "INSERT OR REPLACE INTO probes(target, input_sha1, outcome) VALUES(?1, ?2, ?3)",
                 (const char *[]){target, input_sha1, outcome, NULL}, NULL, error);
}

static const char *const shelf_names[] = {
    [SHELF_CARDS] = "cards", [SHELF_REPORTS] = "reports", [SHELF_REJECTIONS] = "rejections"};

bool store_put(struct store *store, enum shelf shelf, const json_t *document, struct error *error) {
    struct arena arena = {0};
    bool ok =
        put(store,
            arena_printf(
                &arena, "INSERT INTO %s VALUES(?1, ?2) ON CONFLICT(id) DO UPDATE SET document = ?2",
                shelf_names[shelf]),
            json_text(document, "id"), document, error);
    arena_release(&arena);
    return ok;
}

bool store_get(struct store *store, enum shelf shelf, const char *prefix, json_t **documents,
               struct error *error) {
    struct arena arena = {0};
    *documents = json_array();
    bool ok = query(
        store,
        arena_printf(&arena,
                     "SELECT document FROM %s WHERE id >= ?1 AND id < ?1 || '~' ORDER BY rowid",
                     shelf_names[shelf]),
        (const char *[]){prefix, NULL}, *documents, error);
    arena_release(&arena);
    return ok;
}
