#include "triage/transfer.h"

#include "base/files.h"
#include "base/text.h"
#include "triage/finding_view.h"

static void take(struct finding_store *store, const char *state, const char *id,
                 const struct finding *view) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) inline_input = {0};
    const char *folder = arena_printf(&arena, "%s/findings/%s", state, id),
               *input = path_join(&arena, folder, "input"),
               *original = path_join(&arena, folder, "original");
    json_t *file = json_read_file(path_join(&arena, folder, "finding.json"));
    /* If the state lacks the finding's file, the receipt's record is used. */
    json_auto_t *object = file || !view ? file : finding_to_json(view, false);
    struct finding *record = finding_is_sound(object) ? finding_from_json(&arena, object) : NULL;
    if (record && strcmp(record->crash.id, id) == 0 && (view || record->status != FINDING_FIXED)) {
        struct finding_files files = {
            .log = file_contents(&arena, path_join(&arena, folder, "log"), FINDING_MAX_BYTES)};
        files.input = !path_exists(input) && record->input_base64 &&
                              base64_decode(&inline_input, record->input_base64)
                          ? buffer_view(&inline_input)
                          : file_contents(&arena, input, FINDING_MAX_BYTES);
        files.original = path_exists(original) ? file_contents(&arena, original, FINDING_MAX_BYTES)
                                               : files.input;
        record->status = record->status == FINDING_KNOWN ? FINDING_NEW : record->status;
        finding_store_adopt(store, record, files, view != NULL);
    }
}

static void take_inbox(struct finding_store *store, const char *state) {
    SCOPED(arena) arena = {0};
    struct strings paths = {0};
    struct error error;
    bool ok = folder_files(&arena, path_join(&arena, state, "inbox"), &paths, &error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        const char *ours =
            path_join(&arena, store->project->state, path_relative(state, paths.items[i]));
        ok = path_exists(ours) || !path_exists(paths.items[i]) ||
             file_replace_lazily(ours, file_contents(&arena, paths.items[i], FINDING_MAX_BYTES),
                                 &error);
    }
    finding_store_note(store, ok, &error);
}

void transfer_findings(struct finding_store *store, const char *state, struct findings current) {
    SCOPED(arena) arena = {0};
    struct strings ids = {0};
    struct error error;
    for (size_t i = 0; i < current.count; i++)
        take(store, state, current.items[i]->crash.id, current.items[i]);
    finding_store_note(
        store, folder_names(&arena, path_join(&arena, state, "findings"), &ids, &error), &error);
    for (size_t i = 0; i < ids.count; i++)
        if (!findings_find(current, ids.items[i]))
            take(store, state, ids.items[i], NULL);
    take_inbox(store, state);
}

void transfer_paths(struct arena *arena, struct finding_store *store, struct findings findings) {
    FOR_EACH(finding, findings) {
        const struct finding *stored = finding_store_stored(store, arena, (*finding)->crash.id);
        if (stored)
            finding_set_paths(arena, store, stored, &(*finding)->view);
    }
}
