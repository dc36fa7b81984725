#include "triage/transfer.h"

#include "base/files.h"
#include "base/text.h"
#include "triage/signature.h"

static const char *const path_keys[] = {"input", "original", "log", "reproduce"};

bool finding_is_sound(const json_t *finding) {
    const char *id = json_text(finding, "id");
    return strlen(id) == ID_DIGITS && strspn(id, "0123456789abcdef") == ID_DIGITS &&
           json_object_get(finding, "targets") &&
           json_is_texts(json_object_get(finding, "targets")) &&
           json_is_texts(json_object_get(finding, "sanitizers")) &&
           json_is_texts(json_object_get(finding, "trace")) &&
           json_is_texts(json_object_get(json_object_get(finding, "source"), "lines"));
}

/* Where only the receipt has come along, that has to do. */
static json_t *record_of_view(const json_t *view) {
    static const char *const presented[] = {"base", "decision", "reason", "until", "expired"};
    json_t *record = json_deep_copy(view);
    for (size_t i = 0; i < LENGTH(presented); i++)
        json_object_del(record, presented[i]);
    for (size_t i = 0; i < LENGTH(path_keys); i++)
        json_object_del(record, path_keys[i]);
    if (json_text_is(record, "status", "known"))
        json_put_text(record, "status", "new");
    return record;
}

static void take(struct ledger *ledger, const char *state, const char *id, const json_t *view) {
    struct arena arena = {0};
    struct buffer inline_input = {0};
    const char *folder = arena_printf(&arena, "%s/findings/%s", state, id),
               *input = path_join(&arena, folder, "input"),
               *original = path_join(&arena, folder, "original");
    json_t *record = json_read_file(path_join(&arena, folder, "finding.json"));
    record = record || !view ? record : record_of_view(view);
    if (finding_is_sound(record) && json_text_is(record, "id", id) &&
        (view || !json_text_is(record, "status", "fixed"))) {
        struct sighting files = {
            .status = json_text(record, "status"),
            .log = file_contents(&arena, path_join(&arena, folder, "log"), FINDING_MAX_BYTES)};
        files.input =
            !path_exists(input) && base64_decode(&inline_input, json_text(record, "input_base64"))
                ? buffer_view(&inline_input)
                : file_contents(&arena, input, FINDING_MAX_BYTES);
        files.original = path_exists(original) ? file_contents(&arena, original, FINDING_MAX_BYTES)
                                               : files.input;
        ledger_adopt(ledger, record, &files, view != NULL);
    }
    json_decref(record);
    buffer_release(&inline_input);
    arena_release(&arena);
}

static void take_inbox(struct ledger *ledger, const char *state) {
    struct arena arena = {0};
    struct strings paths = {0};
    struct error error;
    bool ok = folder_files(&arena, path_join(&arena, state, "inbox"), &paths, &error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        const char *ours =
            path_join(&arena, ledger->project->state, path_relative(state, paths.items[i]));
        ok = path_exists(ours) || !path_exists(paths.items[i]) ||
             file_replace_lazily(ours, file_contents(&arena, paths.items[i], FINDING_MAX_BYTES),
                                 &error);
    }
    ledger_note(ledger, ok, &error);
    arena_release(&arena);
}

void transfer_findings(struct ledger *ledger, const char *state, const json_t *current) {
    struct arena arena = {0};
    struct strings ids = {0};
    struct error error;
    json_t *taken = json_object(), *view;
    JSON_EACH(view, current) {
        take(ledger, state, json_text(view, "id"), view);
        json_object_set_new(taken, json_text(view, "id"), json_true());
    }
    ledger_note(ledger, folder_names(&arena, path_join(&arena, state, "findings"), &ids, &error),
                &error);
    for (size_t i = 0; i < ids.count; i++)
        if (!json_object_get(taken, ids.items[i]))
            take(ledger, state, ids.items[i], NULL);
    take_inbox(ledger, state);
    json_decref(taken);
    arena_release(&arena);
}

void transfer_paths(struct ledger *ledger, json_t *findings) {
    json_t *finding;
    JSON_EACH(finding, findings) {
        json_t *stored = ledger_stored(ledger, json_text(finding, "id")),
               *view = stored ? ledger_present(ledger, stored, true) : NULL;
        for (size_t i = 0; i < LENGTH(path_keys); i++)
            if (json_object_get(view, path_keys[i]))
                json_object_set(finding, path_keys[i], json_object_get(view, path_keys[i]));
        json_decref(view);
        json_decref(stored);
    }
}
