#include "triage/inbox.h"

#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "triage/ledger.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The input comes last: it is the first to be written and the last to be moved or removed. */
static const char *const endings[] = {"history", "json", "input"};

static struct bytes copy_bytes(struct arena *arena, struct bytes bytes) {
    return (struct bytes){arena_copy(arena, bytes), bytes.size};
}

struct lead *lead_new(const struct incident *incident) {
    struct lead *lead = memory_zeroed(sizeof *lead);
    lead->incident = *incident;
    lead->incident.input = copy_bytes(&lead->arena, incident->input);
    lead->incident.log = copy_bytes(&lead->arena, incident->log);
    lead->incident.history = (struct sequence){0};
    for (size_t i = 0; i < incident->history.count; i++)
        *LIST_PUSH(&lead->arena, &lead->incident.history) =
            copy_bytes(&lead->arena, incident->history.items[i]);
    return lead;
}

static const char *part_path(struct arena *arena, const char *path, const char *ending) {
    return arena_printf(arena, "%s.%s", path, ending);
}

void lead_free(struct lead *lead, bool settled) {
    for (size_t i = 0; settled && lead->path && i < LENGTH(endings); i++)
        unlink(part_path(&lead->arena, lead->path, endings[i]));
    arena_release(&lead->arena);
    free(lead);
}

static int lock_part(struct arena *arena, const char *part) {
    return lock_take(arena_printf(arena, "%s/.lock", part), 0);
}

/* Runs make and take over parts under this lock, so that none is seen before it has an owner. */
static int lock_all(struct arena *arena, const struct inbox *inbox) {
    return lock_take_brief(arena_printf(arena, "%s.lock", inbox->folder));
}

bool inbox_open(struct inbox *inbox, struct arena *arena, const char *state, const char *run,
                struct error *error) {
    *inbox = (struct inbox){.folder = path_join(arena, state, "inbox")};
    const char *own = path_join(arena, inbox->folder, run);
    int all = lock_all(arena, inbox);
    bool ok = folder_make(own, error) &&
              ((inbox->lock = lock_part(arena, own)) >= 0 || error_system(error, "lock", own));
    inbox->own = ok ? own : NULL;
    lock_release(all);
    return ok;
}

static void remove_if_empty(struct arena *arena, const char *part) {
    struct strings files = {0};
    struct error ignored;
    if (folder_files(arena, part, &files, &ignored) && files.count == 0)
        path_remove(part);
}

void inbox_close(struct inbox *inbox) {
    struct arena arena = {0};
    if (inbox->own) {
        remove_if_empty(&arena, inbox->own);
        close(inbox->lock);
    }
    arena_release(&arena);
    *inbox = (struct inbox){0};
}

static const char *next_path(struct arena *arena, struct inbox *inbox, const struct build *build) {
    return arena_printf(arena, "%s/%s/%zu", inbox->own, build->target->name, ++inbox->serial);
}

bool inbox_put(struct inbox *inbox, const struct build *build, struct lead *lead,
               struct error *error) {
    const struct incident *incident = &lead->incident;
    struct arena *arena = &lead->arena;
    struct buffer facts = {0}, history = {0};
    lead->path = next_path(arena, inbox, build);
    if (!file_replace_lazily(part_path(arena, lead->path, "input"), incident->input, error))
        return false;
    json_t *object =
        json_pack("{s:s, s:i, s:i, s:I, s:o}", "build", build->variants[incident->variant].name,
                  "cause", (int)incident->cause, "wait_status", incident->wait_status, "executions",
                  (json_int_t)incident->executions, "log", json_from_bytes(incident->log));
    json_write(&facts, object);
    json_decref(object);
    if (incident->history.count > 1)
        sequence_encode(&incident->history, &history);
    bool ok =
        file_replace_lazily(part_path(arena, lead->path, "json"), buffer_view(&facts), error) &&
        (!history.size || file_replace_lazily(part_path(arena, lead->path, "history"),
                                              buffer_view(&history), error));
    buffer_release(&facts);
    buffer_release(&history);
    return ok;
}

/* The code may have changed since, so the old log is no evidence: the input is probed afresh. */
static struct lead *load(struct arena *arena, const char *path, const struct build *build) {
    struct buffer input = {0}, history = {0};
    struct error ignored;
    struct lead *lead = NULL;
    json_t *facts = json_load_file(part_path(arena, path, "json"), 0, NULL);
    if (file_read(part_path(arena, path, "input"), FINDING_MAX_BYTES, &input, &ignored)) {
        struct incident incident = {
            .input = buffer_view(&input),
            .unseen = true,
            .executions = json_count(facts, "executions"),
            .cause = json_count(facts, "cause") == CAUSE_HANG ? CAUSE_HANG : CAUSE_DEATH};
        for (size_t i = 0; i < build->variant_count; i++)
            incident.variant =
                json_text_is(facts, "build", build->variants[i].name) ? i : incident.variant;
        if (file_read(part_path(arena, path, "history"), FINDING_MAX_BYTES, &history, &ignored))
            incident.history = sequence_decode(arena, buffer_view(&history));
        lead = lead_new(&incident);
        lead->path = arena_copy(&lead->arena, bytes_of(path));
    }
    json_decref(facts);
    buffer_release(&input);
    buffer_release(&history);
    return lead;
}

static void take_part(struct arena *arena, struct inbox *inbox, const struct build *build,
                      const char *part, struct lead **leads) {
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
        struct lead *lead = moved ? load(arena, to, build) : NULL;
        if (lead) {
            lead->next = *leads;
            *leads = lead;
        }
    }
    remove_if_empty(arena, part);
}

struct lead *inbox_take_leftovers(struct inbox *inbox, const struct build *build) {
    struct arena arena = {0};
    struct strings names = {0};
    struct error ignored;
    struct lead *leads = NULL;
    int all = lock_all(&arena, inbox);
    if (!folder_names(&arena, inbox->folder, &names, &ignored))
        names.count = 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *part = path_join(&arena, inbox->folder, names.items[i]);
        int lock = lock_part(&arena, part);
        if (lock >= 0) {
            take_part(&arena, inbox, build, part, &leads);
            close(lock);
        }
    }
    lock_release(all);
    arena_release(&arena);
    return leads;
}
