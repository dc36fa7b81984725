#include "triage/finding_store.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "os/git.h"
#include "os/lock.h"

bool finding_store_open(struct finding_store *store, struct project *project, struct error *error) {
    struct arena *arena = &project->arena;
    *store = (struct finding_store){.project = project};
    store->commit = git_commit(arena, &store->dirty);
    return known_load(arena, &store->known, error) && project_make_state(project, error) &&
           store_open(project->state, &project->notice, &store->store, error);
}

void finding_store_note(struct finding_store *store, bool ok, const struct error *error) {
    if (!ok && !store->failed)
        store->failure = *error;
    store->failed |= !ok;
}

const char *finding_store_file(struct arena *arena, const struct finding_store *store,
                               const char *id, const char *name) {
    return arena_printf(arena, "%s/findings/%s/%s", store->project->state, id, name);
}

struct finding *finding_store_met(const struct finding_store *store, const char *id) {
    FOR_EACH(met, store->met)
        if (strcmp((*met)->crash.id, id) == 0 || strings_contain((*met)->former_ids, id))
            return *met;
    return NULL;
}

bool finding_store_fails(const struct finding_store *store) {
    FOR_EACH(finding, store->met)
        if (finding_status_under(finding_store_excuses(store), *finding) == FINDING_NEW)
            return true;
    return false;
}

void finding_store_note_clean(struct finding_store *store, const char *id) {
    strings_add(&store->project->arena, &store->clean, arena_text(&store->project->arena, id));
}

struct finding *finding_store_stored(struct finding_store *store, struct arena *arena,
                                     const char *id) {
    struct error error;
    json_auto_t *rows = NULL;
    if (path_is_folder(finding_store_file(arena, store, id, "")))
        finding_store_note(store, store_get(store->store, COLLECTION_FINDINGS, id, &rows, &error),
                           &error);
    struct finding *finding =
        json_array_size(rows) ? finding_from_json(arena, json_array_get(rows, 0)) : NULL;
    return finding;
}

/* A change to one finding in the state, which another run may be writing too. */
struct update {
    struct finding_store *store;
    struct arena arena;
    struct lock lock;
    const char *id;
    struct finding *before; /* NULL if the state does not have it */
    bool ok;                /* once it is false, nothing more is written */
    struct error error;
};

static void update_begin(struct update *update, struct finding_store *store, const char *id) {
    *update = (struct update){.store = store, .id = id};
    update->ok = lock_acquire(&update->lock,
                              path_join(&update->arena, store->project->state, "findings.lock"),
                              &update->error);
    update->before = update->ok ? finding_store_stored(store, &update->arena, id) : NULL;
}

static void update_end(struct update *update) {
    finding_store_note(update->store, update->ok, &update->error);
    lock_close(&update->lock);
    arena_release(&update->arena);
}

static const char *file_path(struct update *update, const char *name) {
    return finding_store_file(&update->arena, update->store, update->id, name);
}

static void save_file(struct update *update, const char *name, struct bytes contents) {
    update->ok = update->ok && file_replace(file_path(update, name), contents, &update->error);
}

static void save_other_input(struct update *update, struct bytes input) {
    save_file(update, arena_printf(&update->arena, "input-%.8s", digest_sha1(input).hex), input);
}

static void save_record(struct update *update, const struct finding *record) {
    json_auto_t *object = finding_to_json(record, true);
    update->ok =
        update->ok && store_put(update->store->store, COLLECTION_FINDINGS, object, &update->error);
}

/* The first original stays for good. So does an input that gives way to one that is no smaller. */
static void save_files(struct update *update, struct finding_files files,
                       enum finding_status status) {
    bool had = path_exists(file_path(update, "input"));
    struct bytes old = file_contents(&update->arena, file_path(update, "input"), FINDING_MAX_BYTES);
    bool same = had && bytes_equal(old, files.input);
    if (!path_exists(file_path(update, "original")))
        save_file(update, "original", files.original);
    if (had && !same && old.size <= files.input.size)
        save_other_input(update, old);
    if (!same)
        save_file(update, "input", files.input);
    bool keeps_log = status == FINDING_FLAKY && update->before &&
                     update->before->status == FINDING_FLAKY &&
                     path_exists(file_path(update, "log"));
    update->ok = update->ok && (keeps_log || file_replace_lazily(file_path(update, "log"),
                                                                 files.log, &update->error));
}

/* A copy whose lists can grow without changing the original's. */
static struct finding copy_of(struct arena *arena, const struct finding *finding) {
    struct finding copy = *finding;
    copy.targets = copy.former_ids = copy.callers = copy.lines = copy.seeds = (struct strings){0};
    finding_absorb(arena, &copy, finding);
    return copy;
}

static struct finding *lasting_copy(struct arena *arena, const struct finding *finding) {
    json_auto_t *object = finding_to_json(finding, true);
    struct finding *copy = finding_from_json(arena, object);
    copy->base = finding->base;
    return copy;
}

void finding_store_record(struct finding_store *store, const struct finding *sighting,
                          struct finding_files files) {
    struct arena *lasting = &store->project->arena;
    struct update update;
    update_begin(&update, store, sighting->crash.id);
    struct finding *met = findings_find(store->met, update.id), *before = update.before,
                   fresh = copy_of(&update.arena, sighting);
    const struct finding *earlier =
        before ? before : finding_store_stored(store, &update.arena, fresh.crash.former_id);
    fresh.first_seen = earlier && earlier->first_seen ? earlier->first_seen : fresh.first_seen;
    if (met) {
        fresh.seconds_to_find = met->seconds_to_find ? met->seconds_to_find : fresh.seconds_to_find;
        finding_absorb(&update.arena, &fresh, met);
        *met = *lasting_copy(lasting, &fresh);
    } else {
        *LIST_PUSH(lasting, &store->met) = lasting_copy(lasting, &fresh);
    }
    /* A crash that was not reproduced does not replace the reproducer of a finding that is still
     * open. */
    if (fresh.status != FINDING_NEW && before && before->status == FINDING_NEW) {
        save_other_input(&update, files.input);
    } else {
        /* The state lists every target that has met the finding; a receipt, those of its run. */
        if (earlier)
            finding_absorb(&update.arena, &fresh, earlier);
        save_files(&update, files, fresh.status);
        save_record(&update, &fresh);
    }
    update_end(&update);
}

void finding_store_add_repeat(struct finding_store *store, const struct finding *sighting,
                              struct bytes input) {
    struct finding *met = findings_find(store->met, sighting->crash.id);
    struct update update;
    if (!met || !finding_absorb(&store->project->arena, met, sighting))
        return;
    update_begin(&update, store, sighting->crash.id);
    if (update.before && finding_absorb(&update.arena, update.before, sighting)) {
        save_other_input(&update, input);
        save_record(&update, update.before);
    }
    update_end(&update);
}

static bool is_better(const struct finding *theirs, const struct finding *ours, bool current) {
    if (ours->status == FINDING_FIXED)
        return current;
    return theirs->status == FINDING_NEW &&
           (ours->status != FINDING_NEW || theirs->input_bytes < ours->input_bytes);
}

void finding_store_adopt(struct finding_store *store, const struct finding *finding,
                         struct finding_files files, bool current) {
    struct update update;
    update_begin(&update, store, finding->crash.id);
    struct finding *before = update.before, record = copy_of(&update.arena, finding);
    if (!before || is_better(finding, before, current)) {
        if (before) {
            record.first_seen = before->first_seen;
            finding_absorb(&update.arena, &record, before);
        }
        save_files(&update, files, record.status);
        save_record(&update, &record);
    } else if (finding_absorb(&update.arena, before, finding)) {
        save_record(&update, before);
    }
    update_end(&update);
}

void finding_store_mark_fixed(struct finding_store *store, const char *id) {
    struct update update;
    SCOPED(arena) arena = {0};
    const struct finding *stored = finding_store_stored(store, &arena, id);
    if (!stored || stored->status == FINDING_FIXED || finding_store_met(store, id) ||
        store->keeps_open)
        return;
    update_begin(&update, store, id);
    if (update.before) {
        update.before->status = FINDING_FIXED;
        save_record(&update, update.before);
    }
    update_end(&update);
}

struct finding *finding_of_entry(struct arena *arena, const struct known_entry *entry) {
    struct finding *finding = arena_take(arena, sizeof *finding);
    *finding = (struct finding){.crash = {entry->id, .input_sha1 = entry->input_sha1},
                                .class = CLASS_UNKNOWN,
                                .summary = entry->summary,
                                .signature = entry->signature,
                                .signature_version = entry->signature_version,
                                .callers = entry->callers,
                                .lines = entry->lines,
                                .seeds = entry->seeds,
                                .target = entry->target,
                                .input_base64 = entry->input_base64,
                                .only_in_known = true};
    if (entry->target)
        strings_add(arena, &finding->targets, entry->target);
    return finding;
}

bool finding_store_all(struct finding_store *store, struct arena *arena, struct findings *findings,
                       struct error *error) {
    json_auto_t *rows = NULL;
    SCOPED(map) taken = {0};
    bool ok = store_get(store->store, COLLECTION_FINDINGS, "", &rows, error);
    struct findings stored = findings_from_json(arena, rows);
    *findings = (struct findings){0};
    FOR_EACH(finding, stored)
        FOR_EACH(id, (*finding)->former_ids)
            map_add(&taken, *id);
    FOR_EACH(finding, stored)
        if (map_add(&taken, (*finding)->crash.id))
            *LIST_PUSH(arena, findings) = *finding;
    FOR_EACH(entry, store->known)
        if (ok && !map_has(&taken, entry->id))
            *LIST_PUSH(arena, findings) = finding_of_entry(arena, entry);
    return ok;
}

static bool has_prefix(const struct finding *finding, const char *prefix, bool former) {
    for (size_t i = 0; former && i < finding->former_ids.count; i++)
        if (text_starts(finding->former_ids.items[i], prefix))
            return true;
    return text_starts(finding->crash.id, prefix);
}

bool finding_store_find(struct finding_store *store, const char *prefix, struct finding **finding,
                        struct error *error) {
    struct arena *arena = &store->project->arena;
    struct strings matches = {0};
    struct findings all;
    if (!finding_store_all(store, arena, &all, error))
        return false;
    for (int former = 0; former < 2 && *prefix && !matches.count; former++)
        for (size_t i = 0; i < all.count; i++)
            if (has_prefix(all.items[i], prefix, former)) {
                *finding = all.items[i];
                strings_add(arena, &matches, all.items[i]->crash.id);
            }
    if (matches.count > 1)
        return error_refuse(error, "give more of the id", "'%s' is ambiguous: it starts %s", prefix,
                            strings_join(arena, matches, ", "));
    if (matches.count == 1)
        return true;
    error_usage(error, "no finding has an id that starts with '%s'", prefix);
    return error_hint(
        error, "`%s` lists them",
        project_command(arena, store->project, (const char *[]){"findings", "list", NULL}));
}

bool finding_store_load_input(struct finding_store *store, const struct finding *finding,
                              struct buffer *input, struct error *error) {
    buffer_truncate(input, 0);
    return (finding->input_base64 && base64_decode(input, finding->input_base64)) ||
           file_read(finding_store_file(&store->project->arena, store, finding->crash.id, "input"),
                     FINDING_MAX_BYTES, input, error);
}
