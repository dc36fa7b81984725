#include "triage/inbox.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "os/lock.h"
#include "runner/probe.h"
#include "triage/finding_store.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The input comes last: it is the first to be written and the last to be moved or removed. */
static const char *const endings[] = {"history", "json", "input"};

struct pending_crash *pending_new(const struct engine_crash *crash) {
    struct pending_crash *pending = memory_zeroed(sizeof *pending);
    pending->crash = *crash;
    pending->crash.input = arena_bytes(&pending->arena, crash->input);
    pending->crash.log = arena_bytes(&pending->arena, crash->log);
    pending->crash.history = (struct sequence){0};
    for (size_t i = 0; i < crash->history.count; i++)
        *LIST_PUSH(&pending->arena, &pending->crash.history) =
            arena_bytes(&pending->arena, crash->history.items[i]);
    return pending;
}

static const char *part_path(struct arena *arena, const char *path, const char *ending) {
    return arena_printf(arena, "%s.%s", path, ending);
}

void pending_free(struct pending_crash *pending, bool settled) {
    for (size_t i = 0; settled && pending->path && i < LENGTH(endings); i++)
        unlink(part_path(&pending->arena, pending->path, endings[i]));
    arena_release(&pending->arena);
    free(pending);
}

static bool lock_part(struct arena *arena, const char *part, struct lock *lock,
                      struct error *error) {
    return lock_acquire_by(lock, arena_printf(arena, "%s/.lock", part), 0, error);
}

/* Runs make and take over parts under this lock, so that none is seen before it has an owner. */
static bool lock_all(struct arena *arena, const struct inbox *inbox, struct lock *lock,
                     struct error *error) {
    return lock_acquire(lock, arena_printf(arena, "%s.lock", inbox->folder), error);
}

bool inbox_open(struct inbox *inbox, struct arena *arena, const char *state, const char *run,
                struct error *error) {
    *inbox = (struct inbox){.folder = path_join(arena, state, "inbox")};
    const char *own = path_join(arena, inbox->folder, run);
    struct lock all;
    bool ok = lock_all(arena, inbox, &all, error) && folder_make(own, error) &&
              lock_part(arena, own, &inbox->lock, error);
    inbox->own = ok ? own : NULL;
    lock_close(&all);
    return ok;
}

static void remove_if_empty(struct arena *arena, const char *part) {
    struct strings files = {0};
    if (folder_files(arena, part, &files, &(struct error){0}) && files.count == 0)
        path_remove(part);
}

void inbox_close(struct inbox *inbox) {
    SCOPED(arena) arena = {0};
    if (inbox->own) {
        remove_if_empty(&arena, inbox->own);
        lock_close(&inbox->lock);
    }
    *inbox = (struct inbox){0};
}

static const char *next_path(struct arena *arena, struct inbox *inbox, const struct build *build) {
    return arena_printf(arena, "%s/%s/%zu", inbox->own, build->target->name, ++inbox->serial);
}

bool inbox_put(struct inbox *inbox, const struct build *build, struct pending_crash *pending,
               struct error *error) {
    const struct engine_crash *crash = &pending->crash;
    struct arena *arena = &pending->arena;
    SCOPED(buffer) details = {0};
    pending->path = next_path(arena, inbox, build);
    if (!file_replace_lazily(part_path(arena, pending->path, "input"), crash->input, error))
        return false;
    json_auto_t *object =
        json_pack("{s:s, s:i, s:i, s:I, s:o}", "build", build->variants[crash->variant].name,
                  "cause", (int)crash->cause, "wait_status", crash->wait_status, "executions",
                  (json_int_t)crash->executions, "log", json_from_bytes(crash->log));
    json_write(&details, object);
    return file_replace_lazily(part_path(arena, pending->path, "json"), buffer_view(&details),
                               error) &&
           (crash->history.count <= 1 ||
            file_replace_lazily(part_path(arena, pending->path, "history"),
                                sequence_file(arena, &crash->history), error));
}

/* The code may have changed since, so the old log is no evidence: the input is probed afresh. */
static struct pending_crash *load(struct arena *arena, const char *path,
                                  const struct build *build) {
    SCOPED(buffer) input = {0};
    if (!file_read(part_path(arena, path, "input"), FINDING_MAX_BYTES, &input, &(struct error){0}))
        return NULL;
    json_auto_t *details = json_load_file(part_path(arena, path, "json"), 0, NULL);
    struct bytes history =
        file_contents(arena, part_path(arena, path, "history"), FINDING_MAX_BYTES);
    struct pending_crash *pending = pending_new(&(struct engine_crash){
        .input = buffer_view(&input),
        .variant = build_variant_named(build, json_text(details, "build")),
        .history = history.size ? sequence_decode(arena, history) : (struct sequence){0},
        .unseen = true,
        .executions = json_count(details, "executions"),
        .cause = json_count(details, "cause") == CAUSE_HANG ? CAUSE_HANG : CAUSE_DEATH});
    pending->path = arena_text(&pending->arena, path);
    return pending;
}

static void take_part(struct arena *arena, struct inbox *inbox, const struct build *build,
                      const char *part, struct pending_crash **queue) {
    struct strings files = {0};
    struct error ignored;
    if (!folder_files(arena, path_join(arena, part, build->target->name), &files, &ignored))
        return;
    for (size_t i = 0; i < files.count; i++) {
        if (!text_ends(files.items[i], ".input"))
            continue;
        const char *from = arena_copy(
            arena, (struct bytes){files.items[i], strlen(files.items[i]) - strlen(".input")});
        const char *to = next_path(arena, inbox, build);
        bool moved = folder_make(path_folder(arena, to), &ignored);
        for (size_t e = 0; e < LENGTH(endings); e++)
            moved =
                rename(part_path(arena, from, endings[e]), part_path(arena, to, endings[e])) == 0;
        struct pending_crash *pending = moved ? load(arena, to, build) : NULL;
        if (pending) {
            pending->next = *queue;
            *queue = pending;
        }
    }
    remove_if_empty(arena, part);
}

struct pending_crash *inbox_take_leftovers(struct inbox *inbox, const struct build *build) {
    SCOPED(arena) arena = {0};
    struct error ignored;
    struct pending_crash *queue = NULL;
    struct lock all, lock;
    /* Without the lock, what is left stays for a later run. */
    struct strings names = lock_all(&arena, inbox, &all, &ignored)
                               ? folder_list(&arena, inbox->folder)
                               : (struct strings){0};
    for (size_t i = 0; i < names.count; i++) {
        const char *part = path_join(&arena, inbox->folder, names.items[i]);
        if (lock_part(&arena, part, &lock, &ignored)) {
            take_part(&arena, inbox, build, part, &queue);
            lock_close(&lock);
        }
    }
    lock_close(&all);
    return queue;
}
