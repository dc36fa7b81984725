#include "triage/ledger.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/git.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/sequence.h"

enum { INLINE_INPUT_BYTES = 4096, STORED_FRAMES = 32, STORED_STACKS = 4 };
enum { SOURCE_LINES_AROUND = 4, SOURCE_LINE_BYTES = 200 };

bool ledger_open(struct ledger *ledger, struct project *project, struct error *error) {
    struct arena *arena = &project->arena;
    *ledger = (struct ledger){.project = project, .met = json_object(), .on_base = json_object()};
    ledger->commit = git_commit(arena, &ledger->dirty);
    return known_load(arena, &ledger->known, error) && project_make_state(project, error) &&
           store_open(project->state, &project->notice, &ledger->store, error);
}

void ledger_close(struct ledger *ledger) {
    store_close(ledger->store);
    json_decref(ledger->met);
    json_decref(ledger->on_base);
    *ledger = (struct ledger){0};
}

void ledger_note(struct ledger *ledger, bool ok, const struct error *error) {
    if (!ok && !ledger->failed)
        ledger->failure = *error;
    ledger->failed |= !ok;
}

static const char *file_of(struct arena *arena, const struct ledger *ledger, const char *id,
                           const char *name) {
    return arena_printf(arena, "%s/findings/%s/%s", ledger->project->state, id, name);
}

const char *ledger_path(struct ledger *ledger, const char *id, const char *name) {
    return file_of(&ledger->project->arena, ledger, id, name);
}

/* Another run may be writing the same finding. */
static int lock_findings(struct ledger *ledger) {
    return lock_take_brief(
        path_join(&ledger->project->arena, ledger->project->state, "findings.lock"));
}

json_t *ledger_stored(struct ledger *ledger, const char *id) {
    struct error error;
    json_t *rows;
    ledger_note(ledger, store_findings(ledger->store, id, &rows, &error), &error);
    json_t *finding = json_incref(json_array_get(rows, 0));
    json_decref(rows);
    return finding;
}

static json_t *frames_json(struct frames frames) {
    json_t *array = json_array();
    /* Of the runtime above the project's code, only the function that the project called is news.
     */
    size_t first = 0;
    while (first < frames.count && !frames.items[first].own)
        first++;
    first = first && first < frames.count ? first - 1 : 0;
    for (size_t i = first; i < frames.count && i < first + STORED_FRAMES; i++) {
        const struct frame *frame = &frames.items[i];
        json_t *item = json_object();
        const char *intercepted = frame->own ? NULL : strstr(frame->function, "interceptor_");
        json_put_text(item, "function",
                      intercepted ? strchr(intercepted, '_') + 1 : frame->function);
        if (frame->file && !intercepted)
            json_put_text(item, "file", frame->file);
        else if (strstr(frame->module, ".so"))
            json_put_text(item, "module", path_name(frame->module));
        if (frame->file && frame->line && !intercepted)
            json_put_count(item, "line", frame->line);
        json_array_append_new(array, item);
    }
    return array;
}

bool finding_concerns(const json_t *finding, const char *target) {
    const json_t *name;
    JSON_EACH(name, json_object_get(finding, "targets"))
        if (strcmp(json_string_value(name), target) == 0)
            return true;
    return false;
}

static bool add_target(json_t *finding, const char *name) {
    if (finding_concerns(finding, name))
        return false;
    json_push_text(json_object_get(finding, "targets"), name);
    return true;
}

static void describe_input(json_t *finding, struct bytes input) {
    struct arena arena = {0};
    struct sequence sequence = sequence_decode(&arena, input);
    json_put_count(finding, "input_bytes", input.size);
    json_put_text(finding, "input_sha1", digest_sha1(input).hex);
    if (input.size <= INLINE_INPUT_BYTES)
        json_put_text(finding, "input_base64", base64_encode(&arena, input));
    if (!sequence_is_single(&sequence))
        json_object_set_new(finding, "sequence",
                            json_pack("{s:I, s:I}", "inputs", (json_int_t)sequence.count, "rounds",
                                      (json_int_t)sequence.rounds));
    arena_release(&arena);
}

/* A report may be read where the checkout is gone. */
static void put_source(json_t *finding, const struct frame *frame) {
    struct arena arena = {0};
    struct bytes rest =
                     frame->file && frame->file[0] != '/'
                         ? bytes_without_bom(file_contents(&arena, frame->file, SOURCE_MAX_BYTES))
                         : (struct bytes){0},
                 line;
    uint64_t first = frame->line > SOURCE_LINES_AROUND ? frame->line - SOURCE_LINES_AROUND : 1;
    json_t *lines = json_array();
    for (uint64_t number = 1;
         number <= frame->line + SOURCE_LINES_AROUND && bytes_next_line(&rest, &line); number++)
        if (number >= first)
            json_array_append_new(
                lines,
                json_from_bytes((struct bytes){
                    line.data, line.size < SOURCE_LINE_BYTES ? line.size : SOURCE_LINE_BYTES}));
    if (json_array_size(lines))
        json_object_set_new(
            finding, "source",
            json_pack("{s:I, s:O}", "first_line", (json_int_t)first, "lines", lines));
    json_decref(lines);
    arena_release(&arena);
}

static json_t *describe(struct ledger *ledger, const struct sighting *sighting) {
    const struct fault *fault = sighting->fault;
    const struct variant *variant = &sighting->build->variants[sighting->variant];
    const char *target = sighting->build->target->name;
    json_t *finding = json_pack("{s:s, s:[s], s:s, s:s}", "id", fault->id, "targets", target,
                                "class", fault->class, "status", sighting->status);
    json_t *stacks = json_array(), *sanitizers = json_array();
    json_put_text(finding, "summary", fault->summary);
    json_object_set_new(finding, "frames", frames_json(fault->frames));
    if (fault->frames.count)
        put_source(finding, fault->frames.items);
    json_put_count(finding, "reproduced", sighting->reproduced);
    json_put_count(finding, "tries", sighting->tries);
    if (sighting->seconds > 0)
        json_put_real(finding, "seconds_to_find", later(sighting->seconds, 0.001));
    describe_input(finding, sighting->input);
    json_put_text(finding, "input_debug", sighting->debug_form);
    if (fault->fields)
        json_object_update_new(finding, json_loads(fault->fields, 0, NULL));
    json_put_text(finding, "kind", fault->kind);
    json_put_text(finding, "signature", fault->signature);
    json_put_count(finding, "signature_version", SIGNATURE_VERSION);
    json_put_text(finding, "target", target);
    json_put_text(finding, "build", variant->name);
    for (size_t i = 0; sanitizer_names[i]; i++)
        if (variant->sanitizers >> i & 1)
            json_push_text(sanitizers, sanitizer_names[i]);
    json_object_set_new(finding, "sanitizers", sanitizers);
    json_put_text(finding, "compiler", sighting->build->compiler->version);
    json_put_text(finding, "compiler_option", ledger->project->compiler);
    json_put_text(finding, "commit", ledger->commit);
    if (ledger->commit)
        json_object_set_new(finding, "dirty", json_boolean(ledger->dirty));
    json_put_text(finding, "first_seen", label_utc("%Y-%m-%dT%H:%M:%SZ").text);
    json_object_set(finding, "last_seen", json_object_get(finding, "first_seen"));
    for (size_t i = 0;
         i < fault->count && i < (fault->keying == KEYING_SAMPLES ? 1 : STORED_STACKS); i++) {
        json_t *stack = json_object();
        json_put_text(stack, "title", fault->items[i].title);
        json_object_set_new(stack, "frames", frames_json(fault->items[i].frames));
        json_array_append_new(stacks, stack);
    }
    json_object_set_new(finding, "stacks", stacks);
    return finding;
}

/* The first original stays for good. So does an input that gives way to one that is no smaller. */
static bool write_files(struct ledger *ledger, const char *id, const struct sighting *sighting,
                        const json_t *before, struct error *error) {
    struct arena *arena = &ledger->project->arena;
    const char *original = ledger_path(ledger, id, "original"),
               *input = ledger_path(ledger, id, "input");
    const char *log = ledger_path(ledger, id, "log");
    struct buffer old = {0};
    struct error ignored;
    bool had = file_read(input, FINDING_MAX_BYTES, &old, &ignored),
         same = had && bytes_equal(buffer_view(&old), sighting->input);
    bool ok = path_exists(original) || file_replace(original, sighting->original, error);
    if (ok && had && !same && old.size <= sighting->input.size)
        ok = file_replace(arena_printf(arena, "%s-%.8s", input, digest_sha1(buffer_view(&old)).hex),
                          buffer_view(&old), error);
    buffer_release(&old);
    bool keep_log = strcmp(sighting->status, "flaky") == 0 &&
                    json_text_is(before, "status", "flaky") && path_exists(log);
    return ok && (same || file_replace(input, sighting->input, error)) &&
           (keep_log || file_replace_lazily(log, sighting->log, error));
}

static void inherit(json_t *finding, const json_t *from, const char *key) {
    if (json_object_get(from, key))
        json_object_set(finding, key, json_object_get(from, key));
}

static void inherit_targets(json_t *finding, const json_t *from) {
    const json_t *name;
    JSON_EACH(name, json_object_get(from, "targets"))
        add_target(finding, json_string_value(name));
}

/* The file lets another state take the finding over without reading our database. */
static bool save_row(struct ledger *ledger, const json_t *row, struct error *error) {
    return json_save(ledger_path(ledger, json_text(row, "id"), "finding.json"), row, error) &&
           store_put_finding(ledger->store, row, error);
}

/* The row lists every target that has met the finding; a receipt, those of its own run. */
static bool put_row(struct ledger *ledger, const json_t *finding, const json_t *before,
                    struct error *error) {
    json_t *row = json_deep_copy(finding);
    inherit_targets(row, before);
    bool ok = save_row(ledger, row, error);
    json_decref(row);
    return ok;
}

void ledger_record(struct ledger *ledger, const struct sighting *sighting) {
    const char *id = sighting->fault->id;
    struct error error;
    int lock = lock_findings(ledger);
    json_t *finding = describe(ledger, sighting), *before = ledger_stored(ledger, id),
           *met = json_object_get(ledger->met, id);
    inherit(finding, before, "first_seen");
    inherit(finding, met, "seconds_to_find");
    inherit_targets(finding, met);
    /* A doubtful sighting does not replace the reproducer of a finding that is still open. */
    bool doubtful = strcmp(sighting->status, "new") != 0 && json_text_is(before, "status", "new");
    if (doubtful)
        ledger_note(ledger,
                    file_replace(ledger_path(ledger, id,
                                             arena_printf(&ledger->project->arena, "input-%.8s",
                                                          json_text(finding, "input_sha1"))),
                                 sighting->input, &error),
                    &error);
    else
        ledger_note(ledger,
                    write_files(ledger, id, sighting, before, &error) &&
                        put_row(ledger, finding, before, &error),
                    &error);
    json_object_set_new(ledger->met, id, finding);
    json_decref(before);
    lock_release(lock);
}

void ledger_adopt(struct ledger *ledger, const json_t *finding, const struct sighting *files,
                  bool current) {
    const char *id = json_text(finding, "id");
    struct error error;
    int lock = lock_findings(ledger);
    json_t *before = ledger_stored(ledger, id), *row;
    bool confirmed = json_text_is(finding, "status", "new"),
         ours_confirmed = json_text_is(before, "status", "new");
    bool better =
        !before || (json_text_is(before, "status", "fixed")
                        ? current
                        : confirmed && (!ours_confirmed || json_count(finding, "input_bytes") <
                                                               json_count(before, "input_bytes")));
    row = json_deep_copy(better ? finding : before);
    inherit(row, before, "first_seen");
    inherit_targets(row, better ? before : finding);
    ledger_note(ledger,
                (!better || write_files(ledger, id, files, before, &error)) &&
                    (json_equal(row, before) || save_row(ledger, row, &error)),
                &error);
    json_decref(row);
    json_decref(before);
    lock_release(lock);
}

void ledger_put_run(struct ledger *ledger, const json_t *receipt) {
    struct error error;
    struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/runs/%s/receipt.json", ledger->project->state,
                                    json_text(receipt, "run"));
    ledger_note(ledger,
                json_save(path, receipt, &error) && store_put_run(ledger->store, receipt, &error),
                &error);
    arena_release(&arena);
}

static void update(struct ledger *ledger, const char *id, const char *status, const char *target) {
    struct error error;
    int lock = lock_findings(ledger);
    json_t *row = ledger_stored(ledger, id);
    if (row) {
        json_put_text(row, "status", status);
        if (target)
            add_target(row, target);
        ledger_note(ledger, save_row(ledger, row, &error), &error);
    }
    json_decref(row);
    lock_release(lock);
}

const json_t *ledger_meet_again(struct ledger *ledger, const char *id,
                                const struct target *target) {
    json_t *finding = json_object_get(ledger->met, id);
    if (finding && add_target(finding, target->name))
        update(ledger, id, NULL, target->name);
    return finding;
}

void ledger_mark_fixed(struct ledger *ledger, const char *id) {
    if (!json_object_get(ledger->met, id) && !ledger->keeps_open)
        update(ledger, id, "fixed", NULL);
}

static json_t *from_entry(const struct known_entry *entry) {
    json_t *finding =
        json_pack("{s:[], s:s, s:b}", "targets", "status", "new", "only_in_known", true);
    json_put_text(finding, "id", entry->id);
    json_put_text(finding, "summary", entry->summary);
    json_put_text(finding, "signature", entry->signature);
    json_put_text(finding, "target", entry->target);
    json_put_text(finding, "input_base64", entry->input_base64);
    if (entry->target)
        add_target(finding, entry->target);
    return finding;
}

bool ledger_all(struct ledger *ledger, json_t **findings, struct error *error) {
    bool ok = store_findings(ledger->store, "", findings, error);
    json_t *stored = json_object(), *finding;
    JSON_EACH(finding, *findings)
        json_object_set(stored, json_text(finding, "id"), finding);
    for (size_t i = 0; ok && i < ledger->known.count; i++)
        if (!json_object_get(stored, ledger->known.items[i].id))
            json_array_append_new(*findings, from_entry(&ledger->known.items[i]));
    json_decref(stored);
    return ok;
}

bool ledger_find(struct ledger *ledger, const char *prefix, json_t **result, struct error *error) {
    struct arena *arena = &ledger->project->arena;
    struct strings matches = {0};
    json_t *all, *finding, *match = NULL;
    bool ok = ledger_all(ledger, &all, error);
    JSON_EACH(finding, all)
        if (*prefix && text_starts(json_text(finding, "id"), prefix)) {
            strings_add(arena, &matches, json_text(finding, "id"));
            match = finding;
        }
    if (ok && matches.count == 0) {
        error_usage(error, "no finding has an id that starts with '%s'", prefix);
        ok = error_hint(error, "`%s` lists them",
                        project_command(&ledger->project->arena, ledger->project,
                                        (const char *[]){"findings", "list", NULL}));
    } else if (ok && matches.count > 1) {
        error_usage(error, "'%s' is ambiguous: it starts %s", prefix,
                    strings_join(arena, matches, ", "));
        ok = error_hint(error, "give more of the id");
    }
    *result = ok ? json_incref(match) : NULL;
    json_decref(all);
    return ok;
}

bool ledger_read_input(struct ledger *ledger, const json_t *finding, struct buffer *input,
                       struct error *error) {
    buffer_truncate(input, 0);
    if (json_object_get(finding, "input_base64") &&
        base64_decode(input, json_text(finding, "input_base64")))
        return true;
    return file_read(ledger_path(ledger, json_text(finding, "id"), "input"), FINDING_MAX_BYTES,
                     input, error);
}

static void add_decision(json_t *view, const struct known_entry *entry, bool in_receipt) {
    json_put_text(view, "decision", decision_names[entry->status]);
    json_put_text(view, "reason", entry->reason);
    json_put_text(view, "until", entry->until);
    if (known_is_expired(entry))
        json_object_set_new(view, "expired", json_true());
    else if (!json_text_is(view, "status", "fixed"))
        json_put_text(view, "status",
                      entry->status == DECISION_REJECTED && !in_receipt ? "rejected" : "known");
}

static void add_places(json_t *view, const struct ledger *ledger, const json_t *finding) {
    struct arena arena = {0}; /* a run presents its findings many times a second */
    const char *id = json_text(finding, "id"), *target = json_text(finding, "target"),
               *compiler = json_text(finding, "compiler_option"),
               *input = file_of(&arena, ledger, id, "input");
    const char *probe[] = {"probe", target, input, *compiler ? "--compiler" : NULL, compiler, NULL},
               *run[] = {"run", target, ledger->base ? "--base" : NULL, ledger->base, NULL};
    if (finding_has_input(finding)) {
        json_put_text(view, "input", input);
        json_put_text(view, "original", file_of(&arena, ledger, id, "original"));
    }
    json_put_text(view, "log", file_of(&arena, ledger, id, "log"));
    json_put_text(
        view, "reproduce",
        project_command(&arena, ledger->project, finding_has_input(finding) ? probe : run));
    arena_release(&arena);
}

json_t *ledger_present(struct ledger *ledger, const json_t *finding, bool in_receipt) {
    json_t *view = json_deep_copy(finding);
    const char *id = json_text(finding, "id");
    const struct known_entry *entry = known_find(&ledger->known, id);
    if (entry)
        add_decision(view, entry, in_receipt);
    if (json_object_get(ledger->on_base, id))
        json_put_text(view, "base", json_text(ledger->on_base, id));
    if (json_text_is(view, "base", "same"))
        json_put_text(view, "status", "known");
    json_object_del(view, "compiler_option");
    if (in_receipt)
        json_object_del(view, "stacks");
    if (!json_object_get(finding, "only_in_known"))
        add_places(view, ledger, finding);
    return view;
}
