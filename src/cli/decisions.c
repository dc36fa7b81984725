/* The commands that put a finding into the repository: promote, accept and reject. */
#include "base/files.h"
#include "base/git.h"
#include "base/lock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "corpus/go_input.h"

enum { KNOWN_INPUT_MAX_BYTES = 1 << 20, ATTRIBUTES_MAX_BYTES = 1 << 20 };

static const char attributes_path[] = "fuzz/seeds/.gitattributes",
                  attributes_rule[] = "* binary -filter -ident";

/* Every id is looked up first, so that a wrong one changes nothing. */
static enum status for_each_finding(struct call *call,
                                    bool (*act)(struct call *call, const json_t *finding,
                                                json_t *result)) {
    json_t *findings = json_array(), *results = json_array(), *finding;
    bool ok = call_open_ledger(call);
    json_object_set_new(call->document, "findings", results);
    for (size_t i = 0; ok && i < call->arguments.count; i++)
        if ((ok = ledger_find(&call->ledger, call->arguments.items[i], &finding, &call->error)))
            json_array_append_new(findings, finding);
    const char *lock_path =
        ok ? path_join(&call->arena, call->project.state, "decisions.lock") : NULL;
    int lock = ok ? lock_take_brief(lock_path) : LOCK_FAILED;
    ok = ok && lock_check(lock, lock_path, &call->error);
    JSON_EACH(finding, findings) {
        json_t *result = json_pack("{s:O}", "id", json_object_get(finding, "id"));
        if ((ok = ok && act(call, finding, result)))
            json_array_append(results, result);
        json_decref(result);
    }
    lock_release(lock);
    json_decref(findings);
    return ok ? STATUS_PASS : STATUS_ERROR;
}

/* Without this, git may convert the line ends of a seed, which then tests something else. */
static bool protect_seeds(struct error *error) {
    struct buffer text = {0};
    bool ok = !path_exists(attributes_path) ||
              file_read(attributes_path, ATTRIBUTES_MAX_BYTES, &text, error);
    if (ok && !bytes_after(buffer_view(&text), attributes_rule).data) {
        buffer_printf(&text, "%s%s\n", text.size && text.data[text.size - 1] != '\n' ? "\n" : "",
                      attributes_rule);
        ok = file_replace(attributes_path, buffer_view(&text), error);
    }
    buffer_release(&text);
    return ok;
}

static bool promote(struct call *call, const json_t *finding, json_t *result) {
    const struct target *target;
    struct buffer input = {0}, present = {0};
    struct error ignored;
    if (!call_target(call, json_text(finding, "target"), &target))
        return false;
    const char *first =
        arena_printf(&call->arena, "%s/finding-%s", target_seed_folder(&call->arena, target),
                     json_text(finding, "id"));
    const char *path = first;
    bool ok = ledger_read_input(&call->ledger, finding, &input, &call->error);
    bool go = target->kind == KIND_GO;
    if (ok && (is_go_added_seeds(buffer_view(&input)) || !finding_has_input(finding)))
        ok = error_refuse(
            &call->error, "mend the defect; the next run then calls it fixed",
            "%s has no input to promote: the project's own tests or seeds show it already",
            json_text(finding, "id"));
    if (ok && go) {
        go_input_from(buffer_view(&input), &present);
        buffer_set(&input, buffer_view(&present));
    }
    /* A seed that is there guards against an earlier form of the defect. */
    for (int n = 2; file_read(path, FINDING_MAX_BYTES, &present, &ignored) &&
                    !bytes_equal(buffer_view(&present), buffer_view(&input));
         n++)
        path = arena_printf(&call->arena, "%s-%d", first, n);
    ok = ok && (go || protect_seeds(&call->error)) &&
         file_replace(path, buffer_view(&input), &call->error);
    buffer_release(&input);
    buffer_release(&present);
    if (!ok)
        return false;
    json_put_text(result, "seed", path);
    if (go)
        page_line(&call->page, STYLE_PLAIN,
                  "Wrote %s. Commit it: `go test` and `fuzzgate replay` then guard the fix.", path);
    else
        page_line(&call->page, STYLE_PLAIN,
                  "Wrote %s. Commit it with %s: `fuzzgate replay` then guards the fix.", path,
                  attributes_path);
    if (GIT(&call->arena, NULL, NULL, &ignored, "check-ignore", "-q", "--", path))
        page_line(&call->page, STYLE_WARN, "git ignores that path: add it with `git add -f`.");
    return true;
}

enum status command_findings_promote(struct call *call) {
    return for_each_finding(call, promote);
}

static const char *text_or_null(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static bool decide(struct call *call, const json_t *finding, json_t *result,
                   enum decision decision) {
    struct buffer input = {0};
    struct error ignored;
    struct known_entry entry = {.id = json_text(finding, "id"),
                                .reason = call->options.reason,
                                .until = call->options.until,
                                .target = text_or_null(finding, "target"),
                                .summary = text_or_null(finding, "summary"),
                                .signature = text_or_null(finding, "signature"),
                                .status = (int)decision};
    if (ledger_read_input(&call->ledger, finding, &input, &ignored) &&
        input.size <= KNOWN_INPUT_MAX_BYTES)
        entry.input_base64 = base64_encode(&call->arena, buffer_view(&input));
    buffer_release(&input);
    if (!known_save(&entry, &call->error))
        return false;
    json_put_text(result, "decision", decision_names[decision]);
    json_put_text(result, "reason", entry.reason);
    json_put_text(result, "until", entry.until);
    page_line(&call->page, STYLE_PLAIN, "%s is %s in %s%s%s. Commit that file.", entry.id,
              decision_names[decision], KNOWN_PATH, entry.until ? " until " : "",
              entry.until ? entry.until : "");
    if (known_is_expired(&entry))
        page_line(&call->page, STYLE_WARN,
                  "That day is past: the entry has expired, and the finding still fails the gate.");
    return true;
}

static bool accept_one(struct call *call, const json_t *finding, json_t *result) {
    return decide(call, finding, result, DECISION_ACCEPTED);
}

static bool reject_one(struct call *call, const json_t *finding, json_t *result) {
    return decide(call, finding, result, DECISION_REJECTED);
}

static bool has_reason(struct call *call) {
    if (call->options.reason)
        return true;
    error_usage(&call->error, "a decision needs --reason TEXT");
    return error_hint(&call->error, "say why, for whoever reads %s next", KNOWN_PATH);
}

enum status command_findings_accept(struct call *call) {
    return has_reason(call) ? for_each_finding(call, accept_one) : STATUS_ERROR;
}

enum status command_findings_reject(struct call *call) {
    return has_reason(call) ? for_each_finding(call, reject_one) : STATUS_ERROR;
}
