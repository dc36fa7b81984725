#include "store/import.h"

#include "base/files.h"
#include "os/lock.h"
#include "store/documents.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>

enum { LAST_SCHEMA = 2 };

/* The database, and the write-ahead log that a killed command may have left with it. */
static const char *const parts[] = {"-wal", ""};

struct import {
    struct arena *arena;
    const char *state, *path;
    sqlite3 *db;
    bool damaged;
};

/* A file was always written before its row, so a whole file is never the older of the two. */
static bool import_row(struct import *import, enum collection collection, const char *text,
                       struct error *error) {
    json_auto_t *row = text ? json_loads(text, 0, NULL) : NULL;
    const char *id = document_id(collection, row);
    json_auto_t *file = *id ? document_read(import->state, collection, id) : NULL;
    import->damaged |= !*id;
    return !*id || (file ? document_add_to_order(import->state, collection, id, error)
                         : document_write(import->state, collection, row, error));
}

/* The collection's name is that of its table, and the document is the second column. */
static bool import_table(struct import *import, enum collection collection, struct error *error) {
    sqlite3_stmt *rows = NULL;
    const char *query =
        arena_printf(import->arena, "SELECT * FROM %s ORDER BY rowid", collection_name(collection));
    int status = sqlite3_prepare_v2(import->db, query, -1, &rows, NULL);
    bool ok = true;
    while (ok && rows && (status = sqlite3_step(rows)) == SQLITE_ROW)
        ok = import_row(import, collection, (const char *)sqlite3_column_text(rows, 1), error);
    import->damaged |= status != SQLITE_DONE;
    sqlite3_finalize(rows);
    return ok;
}

/* 0 if it cannot be read. */
static int schema_of(sqlite3 *db) {
    sqlite3_stmt *row = NULL;
    int schema = sqlite3_prepare_v2(db, "PRAGMA user_version", -1, &row, NULL) == SQLITE_OK &&
                         sqlite3_step(row) == SQLITE_ROW
                     ? sqlite3_column_int(row, 0)
                     : 0;
    sqlite3_finalize(row);
    return schema;
}

/* Reads a copy, since SQLite may write to what it reads, and the state may be on a network. */
static bool import_tables(struct import *import, const char *scratch, struct error *error) {
    struct arena *arena = import->arena;
    const char *copy = path_join(arena, scratch, "state.db");
    for (size_t i = 0; i < LENGTH(parts); i++) {
        const char *part = arena_printf(arena, "%s%s", import->path, parts[i]);
        if (path_exists(part) &&
            !file_copy(part, arena_printf(arena, "%s%s", copy, parts[i]), error))
            return false;
    }
    if (sqlite3_open(copy, &import->db) != SQLITE_OK)
        return error_set(error, "cannot read %s: %s", import->path, sqlite3_errmsg(import->db));
    int schema = schema_of(import->db);
    if (schema > LAST_SCHEMA)
        return error_refuse(error, "upgrade fuzzgate, or choose another folder with --state",
                            "%s has schema version %d, and this fuzzgate reads up to %d",
                            import->path, schema, LAST_SCHEMA);
    enum collection end = schema == 1 ? COLLECTION_CARDS : COLLECTION_COUNT;
    for (enum collection collection = COLLECTION_RUNS; collection < end; collection++)
        if (!import_table(import, collection, error))
            return false;
    return true;
}

static bool set_aside(struct import *import, struct error *error) {
    struct arena *arena = import->arena;
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (rename(arena_printf(arena, "%s%s", import->path, parts[i]),
                   arena_printf(arena, "%s.%s%s", import->path,
                                import->damaged ? "damaged" : "imported", parts[i])) != 0 &&
            errno != ENOENT)
            return error_system(error, "rename", import->path);
    path_remove(arena_printf(arena, "%s-shm", import->path));
    return true;
}

bool import_database(const char *state, const char **notice, struct error *error) {
    SCOPED(arena) arena = {0};
    struct import import = {&arena, state, path_join(&arena, state, "state.db")};
    if (!path_exists(import.path))
        return true;
    struct lock lock;
    const char *scratch = NULL;
    bool ok = lock_acquire(&lock, arena_printf(&arena, "%s.lock", import.path), error) &&
              (!path_exists(import.path) /* another command was first */ ||
               (folder_make_temporary(&arena, &scratch, error) &&
                import_tables(&import, scratch, error) && set_aside(&import, error)));
    lock_close(&lock);
    if (ok && import.damaged)
        *notice = "state.db was damaged, and is kept as state.db.damaged; runs and findings have "
                  "been rebuilt from their files";
    sqlite3_close(import.db);
    if (scratch)
        path_remove(scratch);
    return ok;
}
