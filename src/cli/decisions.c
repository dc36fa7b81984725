/* The commands that put a finding into the repository: promote, accept and reject. */
#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "os/git.h"
#include "os/lock.h"
#include "runner/kind_running.h"

enum { KNOWN_INPUT_MAX_BYTES = 1 << 20, ATTRIBUTES_MAX_BYTES = 1 << 20 };

static const char attributes_path[] = "fuzz/seeds/.gitattributes",
                  attributes_rule[] = "* binary -filter -ident";

/* Every id is looked up first, so that a wrong one changes nothing. */
static enum status for_each_finding(struct call *call,
                                    bool (*act)(struct call *call, const struct finding *finding,
                                                json_t *result)) {
    struct findings findings = {0};
    json_t *results = json_put_array(call->document, "findings");
    bool ok = call_open_findings(call);
    for (size_t i = 0; ok && i < call->arguments.count; i++)
        ok = finding_store_find(&call->finding_store, call->arguments.items[i],
                                LIST_PUSH(&call->arena, &findings), &call->error);
    struct lock lock = {0};
    ok = ok && lock_acquire(&lock, path_join(&call->arena, call->project.state, "decisions.lock"),
                            &call->error);
    for (size_t i = 0; ok && i < findings.count; i++) {
        json_auto_t *result = json_pack("{s:s}", "id", findings.items[i]->crash.id);
        if ((ok = act(call, findings.items[i], result)))
            json_array_append(results, result);
    }
    lock_close(&lock);
    return ok ? STATUS_PASS : STATUS_ERROR;
}

/* Without this, git may convert the line ends of a seed, which then tests something else. */
static bool protect_seeds(struct error *error) {
    SCOPED(buffer) text = {0};
    if (path_exists(attributes_path) &&
        !file_read(attributes_path, ATTRIBUTES_MAX_BYTES, &text, error))
        return false;
    if (bytes_contain(buffer_view(&text), attributes_rule))
        return true;
    buffer_printf(&text, "%s%s\n", text.size && text.data[text.size - 1] != '\n' ? "\n" : "",
                  attributes_rule);
    return file_replace(attributes_path, buffer_view(&text), error);
}

static bool promote(struct call *call, const struct finding *finding, json_t *result) {
    const struct target *target;
    SCOPED(buffer) input = {0}, seed = {0}, present = {0};
    struct error ignored;
    if (!call_target(call, or_empty(finding->target), &target))
        return false;
    const char *first = arena_printf(&call->arena, "%s/finding-%s",
                                     target_seed_folder(&call->arena, target), finding->crash.id);
    const char *path = first;
    const char *runner = running_of(target)->seed_runner;
    if (!finding_store_load_input(&call->finding_store, finding, &input, &call->error))
        return false;
    if (input_is_placeholder(target, buffer_view(&input)) || !finding_has_input(finding))
        return error_refuse(
            &call->error, "fix the defect; the next run then calls it fixed",
            "%s has no input to promote: the project's own tests or seeds show it already",
            finding->crash.id);
    input_encode(target, buffer_view(&input), &seed);
    /* A seed that is there guards against an earlier form of the defect. */
    for (int n = 2; file_read(path, FINDING_MAX_BYTES, &present, &ignored) &&
                    !bytes_equal(buffer_view(&present), buffer_view(&seed));
         n++)
        path = arena_printf(&call->arena, "%s-%d", first, n);
    if ((!runner && !protect_seeds(&call->error)) ||
        !file_replace(path, buffer_view(&seed), &call->error))
        return false;
    json_put_text(result, "seed", path);
    if (runner)
        page_line(&call->page, STYLE_PLAIN,
                  "Wrote %s. Commit it: `%s` and `fuzzgate replay` then guard the fix.", path,
                  runner);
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

static struct strings union_of(struct arena *arena, struct strings first, struct strings second) {
    struct strings all = {0};
    strings_extend(arena, &all, first);
    FOR_EACH(text, second)
        strings_add_once(arena, &all, *text);
    return all;
}

/* What an earlier decision covered stays covered. */
static void set_cover(struct call *call, const struct finding *finding, struct known_entry *entry) {
    const struct known_entry *before = known_find(&call->finding_store.known, entry->id);
    struct known_entry old = before ? *before : (struct known_entry){0};
    entry->seeds = union_of(&call->arena, old.seeds, finding->seeds);
    if (finding->lines.count && (!before || old.lines.count))
        entry->lines = union_of(&call->arena, old.lines, finding->lines);
    if (finding->callers.count < FINDING_MAX_LISTED && (!before || old.callers.count))
        entry->callers = union_of(&call->arena, old.callers, finding->callers);
}

static bool decide(struct call *call, const struct finding *finding, json_t *result) {
    enum decision decision =
        call->command->form == FORM_REJECT ? DECISION_REJECTED : DECISION_ACCEPTED;
    SCOPED(buffer) input = {0};
    struct known_entry entry = {.id = finding->crash.id,
                                .reason = call->options.reason,
                                .until = call->options.until,
                                .target = finding->target,
                                .summary = finding->summary,
                                .signature = finding->signature,
                                .signature_version = finding->signature_version,
                                .status = (int)decision};
    if (finding_store_load_input(&call->finding_store, finding, &input, &(struct error){0}) &&
        input.size <= KNOWN_INPUT_MAX_BYTES)
        entry.input_base64 = base64_encode(&call->arena, buffer_view(&input));
    set_cover(call, finding, &entry);
    if (!known_save(&entry, finding->former_ids, &call->error))
        return false;
    json_put_text(result, "decision", decision_names[decision]);
    json_put_text(result, "reason", entry.reason);
    json_put_text(result, "until", entry.until);
    page_line(&call->page, STYLE_PLAIN, "%s is %s in %s%s%s. Commit that file.", entry.id,
              decision_names[decision], KNOWN_PATH, entry.until ? " until " : "",
              or_empty(entry.until));
    if (known_is_expired(&entry))
        page_line(&call->page, STYLE_WARN,
                  "That day is past: the entry has expired, and the finding still fails the gate.");
    return true;
}

enum status command_findings_decide(struct call *call) {
    return call->options.reason ? for_each_finding(call, decide)
                                : call_refuse(call, "a decision needs --reason TEXT",
                                              "say why, for whoever reads " KNOWN_PATH " next");
}
