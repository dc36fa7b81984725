#include "base/digest.h"
#include "base/files.h"
#include "cli/cli.h"
#include "corpus/folder.h"

#include <sys/stat.h>

/* Of one input and of the command alike. */
static const struct {
    const char *name, *words;
    enum style style;
} results[] = {[STATUS_PASS] = {"clean", "clean", STYLE_GOOD},
               [STATUS_FAIL] = {"finding", "finding", STYLE_BAD},
               [STATUS_INCONCLUSIVE] = {"did-not-run", "did not run", STYLE_WARN}};

static bool read_input(struct call *call, const char *path, struct buffer *input) {
    return file_read(path, FINDING_MAX_BYTES, input, &call->error) &&
           (input->size <= INPUT_MAX_BYTES || is_sequence_file(buffer_view(input)) ||
            refuse_large_input(&call->error, path));
}

/* So that nothing is built or run for a command that will be refused. */
static bool check_sizes(struct call *call, struct strings paths) {
    SCOPED(buffer) input = {0};
    struct stat status;
    bool ok = true;
    for (size_t i = 0; ok && i < paths.count; i++)
        if (stat(paths.items[i], &status) == 0 && status.st_size > INPUT_MAX_BYTES)
            ok = status.st_size > FINDING_MAX_BYTES
                     ? refuse_large_input(&call->error, paths.items[i])
                     : read_input(call, paths.items[i], &input);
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
    enum status result = outcome.ids.count               ? STATUS_FAIL
                         : outcome.result == TRIAL_CLEAN ? STATUS_PASS
                                                         : STATUS_INCONCLUSIVE;
    json_t *item = json_pack("{s:o, s:s, s:o}", "path", json_from_bytes(bytes_of(path)), "result",
                             results[result].name, "findings", json_from_strings(outcome.ids));
    json_array_append_new(json_object_get(call->document, "inputs"), item);
    page_put(&call->page, results[result].style, "%-11s", results[result].words);
    page_line(&call->page, STYLE_PLAIN, "  %s  %s", path,
              strings_join(&call->arena, outcome.ids, " "));
}

/* The first fault of such an input may have been excused by a base, which this command lacks. */
static bool shows_fault_behind_another(struct findings findings, const char *sha1) {
    FOR_EACH(finding, findings)
        if ((*finding)->is_behind_another &&
            strcmp(or_empty((*finding)->crash.input_sha1), sha1) == 0)
            return true;
    return false;
}

static enum status probe_all(struct call *call, struct triage *triage, struct strings paths) {
    double deadline = call_deadline(call, BOX_MAX_SECONDS);
    SCOPED(buffer) input = {0};
    struct findings stored;
    SCOPED(map) clean = {0};
    bool ok = finding_store_all(&call->finding_store, &call->arena, &stored, &call->error),
         complete = true;
    for (size_t i = 0; ok && i < paths.count && (ok = read_input(call, paths.items[i], &input));
         i++) {
        struct digest digest = digest_sha1(buffer_view(&input));
        triage->looks_behind = shows_fault_behind_another(stored, digest.hex);
        struct outcome outcome = triage_examine(
            triage, &(struct engine_crash){.input = buffer_view(&input), .unseen = true}, deadline);
        report(call, paths.items[i], outcome);
        complete &= outcome.result == TRIAL_CLEAN || outcome.result == TRIAL_FAULT;
        if (outcome.result == TRIAL_CLEAN)
            map_add(&clean, digest.hex);
    }
    /* A finding that does not show every time gets more tries before it counts as fixed. */
    triage_recheck(triage, &clean);
    while (triage_step(triage, deadline))
        ;
    const struct server_state *metrics = probe_stats(&triage->probe, 0);
    if (metrics && metrics->leaks_unchecked) {
        page_line(&call->page, STYLE_WARN,
                  "leaks not checked: the leak checker needs ptrace, which is not available here");
        json_object_set_new(call->document, "leaks_unchecked", json_true());
    }
    triage_finish(triage);
    if (ok && !complete)
        return call_report_blocker(call, call->document, triage->build->target->name,
                                   triage->blocker);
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
        !call_open_findings(call) || !call_build(call, target, &build))
        return STATUS_ERROR;
    json_put_text(call->document, "target", target->name);
    json_put_array(call->document, "inputs");
    if (build.blocker.reason) {
        for (size_t i = 0; i < paths.count; i++)
            report(call, paths.items[i], (struct outcome){.result = TRIAL_BROKEN});
        status = call_report_blocker(call, call->document, target->name, build.blocker);
    } else {
        triage_open(&triage, &call->finding_store, NULL, &build, (struct idle_callback){0});
        status = probe_all(call, &triage, paths);
        triage_close(&triage);
    }
    call_report_findings(call);
    if (status != STATUS_ERROR && call->finding_store.met.count)
        status = STATUS_FAIL;
    json_put_text(call->document, "result",
                  results[status == STATUS_ERROR ? STATUS_INCONCLUSIVE : status].name);
    return status;
}
