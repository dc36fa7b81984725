#include "base/digest.h"
#include "base/files.h"
#include "base/units.h"
#include "cli/cli.h"
#include "corpus/folder.h"

#include <sys/stat.h>

static bool read_input(struct call *call, const char *path, struct buffer *input) {
    return file_read(path, FINDING_MAX_BYTES, input, &call->error) &&
           (input->size <= INPUT_MAX_BYTES || is_sequence_file(buffer_view(input)) ||
            refuse_large_input(&call->error, path));
}

/* So that nothing is built or run for a command that will be refused. */
static bool check_sizes(struct call *call, struct strings paths) {
    struct buffer input = {0};
    struct stat status;
    bool ok = true;
    for (size_t i = 0; ok && i < paths.count; i++)
        if (stat(paths.items[i], &status) == 0 && status.st_size > INPUT_MAX_BYTES)
            ok = status.st_size > FINDING_MAX_BYTES
                     ? refuse_large_input(&call->error, paths.items[i])
                     : read_input(call, paths.items[i], &input);
    buffer_release(&input);
    return ok;
}

static bool list_inputs(struct call *call, struct strings *paths) {
    for (size_t i = 1; i < call->arguments.count; i++) {
        const char *path = project_path(&call->project, call->arguments.items[i]);
        /* Receipts give paths from the project's root. */
        if (!path_exists(path) && path_exists(call->arguments.items[i]))
            path = call->arguments.items[i];
        if (!path_exists(path))
            return error_refuse(&call->error,
                                "check the path; the inputs of findings lie in .fuzzgate/findings",
                                "there is no file '%s'", call->arguments.items[i]);
        if (!path_is_folder(path))
            strings_add(&call->arena, paths, path);
        else if (!folder_files(&call->arena, path, paths, &call->error))
            return false;
    }
    return paths->count || error_refuse(&call->error, "name a file, or a folder that has some",
                                        "there is no input in '%s'", call->arguments.items[1]);
}

static void report(struct call *call, const char *path, struct outcome outcome) {
    const char *result = outcome.ids.count              ? "finding"
                         : outcome.sight == SIGHT_CLEAN ? "clean"
                                                        : "did-not-run";
    json_t *item = json_pack("{s:o, s:s, s:o}", "path", json_from_bytes(bytes_of(path)), "result",
                             result, "findings", json_from_strings(outcome.ids));
    json_array_append_new(json_object_get(call->document, "inputs"), item);
    page_put(&call->page, style_of(result), "%-11s",
             outcome.ids.count || outcome.sight == SIGHT_CLEAN ? result : "did not run");
    page_line(&call->page, STYLE_PLAIN, "  %s  %s", path,
              strings_join(&call->arena, outcome.ids, " "));
}

static enum status probe_all(struct call *call, struct triage *triage, struct strings paths) {
    double deadline = now() + (call->options.time ? call->options.time : BOX_MAX_SECONDS);
    struct buffer input = {0};
    struct error error;
    json_t *clean = json_object();
    bool ok = true, complete = true;
    for (size_t i = 0; i < paths.count && (ok = read_input(call, paths.items[i], &input)); i++) {
        struct outcome outcome = triage_examine(
            triage, &(struct incident){.input = buffer_view(&input), .unseen = true}, deadline);
        struct digest digest = digest_sha1(buffer_view(&input));
        report(call, paths.items[i], outcome);
        complete &= outcome.sight == SIGHT_CLEAN || outcome.sight == SIGHT_FAULT;
        if (outcome.sight == SIGHT_CLEAN) {
            json_object_set_new(clean, digest.hex, json_true());
            ledger_note(&call->ledger,
                        store_add_probe(call->ledger.store, triage->build->target->name, digest.hex,
                                        "clean", &error),
                        &error);
        }
    }
    /* A finding that does not show every time gets more tries before it counts as fixed. */
    triage_recheck(triage, clean);
    while (triage_step(triage, deadline))
        ;
    const struct member *figures = probe_figures(&triage->probe, 0);
    if (figures && figures->leaks_unchecked) {
        page_line(&call->page, STYLE_WARN,
                  "leaks not checked: the leak checker needs ptrace, which is not available here");
        json_object_set_new(call->document, "leaks_unchecked", json_true());
    }
    triage_finish(triage);
    json_decref(clean);
    buffer_release(&input);
    if (ok && !complete)
        return call_report_obstacle(call, call->document, triage->build->target->name,
                                    triage->obstacle);
    return ok ? STATUS_PASS : STATUS_ERROR;
}

enum status command_probe(struct call *call) {
    const struct target *target;
    struct dictionary dictionary = {0};
    struct strings paths = {0};
    struct build build;
    struct triage triage;
    enum status status;
    if (!call_target(call, call->arguments.items[0], &target) || !list_inputs(call, &paths) ||
        !check_sizes(call, paths) ||
        !project_load_files(&call->project, target, &dictionary, &call->error) ||
        !call_open_ledger(call) || !call_build(call, target, &build))
        return STATUS_ERROR;
    json_put_text(call->document, "target", target->name);
    json_object_set_new(call->document, "inputs", json_array());
    if (build.obstacle.reason) {
        for (size_t i = 0; i < paths.count; i++)
            report(call, paths.items[i], (struct outcome){.sight = SIGHT_BROKEN});
        status = call_report_obstacle(call, call->document, target->name, build.obstacle);
    } else {
        triage_open(&triage, &call->ledger, NULL, &build, (struct pastime){0});
        status = probe_all(call, &triage, paths);
        triage_close(&triage);
    }
    call_report_findings(call);
    if (status != STATUS_ERROR && json_object_size(call->ledger.met))
        status = STATUS_FAIL;
    json_put_text(call->document, "result",
                  status == STATUS_FAIL   ? "finding"
                  : status == STATUS_PASS ? "clean"
                                          : "did-not-run");
    return status;
}
