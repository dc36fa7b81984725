/* SARIF 2.1.0: a rule for each class, and a result for each finding and each open report. */
#include "base/text.h"
#include "gate/receipt_json.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/report.h"

/* In SARIF, brackets make a link and braces a placeholder. So the first get a backslash, and the
 * second are doubled. */
static json_t *message_of(const char *text) {
    SCOPED(buffer) plain = {0}, escaped = {0};
    escape_terminal(&plain, bytes_of(text), true);
    for (const char *at = buffer_text(&plain); *at; at++)
        buffer_printf(&escaped, "%.*s%c", strchr("[]{}", *at) != NULL,
                      strchr("[]", *at) ? "\\" : at, *at);
    json_t *message = json_pack("{s:s}", "text", buffer_text(&escaped));
    return message;
}

static json_t *location_of(struct arena *arena, struct spot spot) {
    return json_pack("{s:{s:{s:s}, s:{s:I}}}", "physicalLocation", "artifactLocation", "uri",
                     url_quote(arena, spot.path ? spot.path : "fuzzgate.yaml", true), "region",
                     "startLine", (json_int_t)spot.line);
}

struct rule {
    const char *id, *title, *description, *help;
};

static const struct rule report_rule = {
    "fuzzgate/unverified-report", "A language model suspects a defect",
    "A language model wrote this in an audit. No input has shown it, and it changes no verdict.",
    "Read the code. If the report is wrong, run `fuzzgate reports reject ID --reason TEXT`."};

static struct rule rule_of_class(struct arena *arena, enum fault_class fault_class) {
    const char *class = or_empty(class_names[fault_class]);
    return (struct rule){
        arena_printf(arena, "fuzzgate/%s", class),
        arena_printf(arena, "Fuzzing found a defect of the class %s", class),
        arena_printf(arena,
                     "An input made one of the project's harnesses show a defect of the class %s.",
                     class),
        finding_advice(fault_class)};
}

/* Adds the rule unless it is there, and returns a new result under it. */
static json_t *result_under(json_t *rules, struct rule rule, const char *level, const char *text,
                            json_t *location, const char *id) {
    size_t index = 0;
    while (index < json_array_size(rules) &&
           !json_text_is(json_array_get(rules, index), "id", rule.id))
        index++;
    if (index == json_array_size(rules))
        json_array_append_new(rules, json_pack("{s:s, s:o, s:o, s:o}", "id", rule.id,
                                               "shortDescription", message_of(rule.title),
                                               "fullDescription", message_of(rule.description),
                                               "help", message_of(rule.help)));
    return json_pack("{s:s, s:I, s:s, s:o, s:[o], s:{s:s}}", "ruleId", rule.id, "ruleIndex",
                     (json_int_t)index, "level", level, "message", message_of(text), "locations",
                     location, "partialFingerprints", "primaryLocationLineHash", id);
}

static json_t *result_of(struct arena *arena, const struct receipt *receipt,
                         const struct finding *finding, json_t *rules) {
    json_auto_t *frames = json_array();
    const char *level = finding_fails(finding)             ? "error"
                        : finding->status == FINDING_FLAKY ? "warning"
                                                           : "note";
    json_t *result = result_under(
        rules, rule_of_class(arena, finding->class), level, finding_plain_text(arena, finding),
        location_of(arena, finding_spot(arena, receipt, finding)), finding->crash.id);
    if (finding->view.decided && finding->status == FINDING_KNOWN)
        json_object_set_new(result, "suppressions",
                            json_pack("[{s:s, s:o}]", "kind", "external", "justification",
                                      json_from_bytes(bytes_of(or_empty(finding->view.reason)))));
    FOR_EACH(frame, finding->details.frames) {
        struct spot spot = spot_in_repository(arena, receipt, or_empty(frame->file), frame->line);
        json_t *location = spot.path ? location_of(arena, spot) : json_object();
        json_object_set_new(location, "message", message_of(frame->function));
        json_array_append_new(frames, json_pack("{s:o}", "location", location));
    }
    if (json_array_size(frames))
        json_object_set_new(result, "stacks", json_pack("[{s:O}]", "frames", frames));
    return result;
}

static void add_notification(json_t *notes, const char *level, const char *text) {
    json_array_append_new(notes,
                          json_pack("{s:s, s:o}", "level", level, "message", message_of(text)));
}

static void write_sarif(struct page *page, const struct report *report) {
    const struct receipt *receipt = report->receipt;
    json_t *rules = json_array(), *results = json_array();
    bool inconclusive = receipt->verdict.name == VERDICT_INCONCLUSIVE;
    FOR_EACH(finding, receipt->findings)
        json_array_append_new(results, result_of(&page->arena, receipt, *finding, rules));
    FOR_EACH(written, receipt->reports)
        if (written->state == REPORT_OPEN && !written->finding)
            json_array_append_new(
                results,
                result_under(
                    rules, report_rule, "note",
                    arena_printf(&page->arena, "Unverified, model-labelled: %s", written->text),
                    location_of(&page->arena, spot_in_repository(&page->arena, receipt,
                                                                 written->file, written->line)),
                    written->id));
    json_t *notes = json_array();
    FOR_EACH(weakening, receipt->weakenings)
        add_notification(notes, "warning", *weakening);
    /* An inconclusive run has no results either, and must not read as a pass. */
    add_notification(notes, inconclusive ? "error" : "note",
                     arena_printf(&page->arena, "%s: %s", verdict_names[receipt->verdict.name],
                                  receipt->evidence));
    json_t *targets = json_object();
    FOR_EACH(target, receipt->targets) {
        json_auto_t *own = fields_write(json_object(), metric_lists_fields, &target->own);
        if (json_object_size(own))
            json_object_set(targets, target->result.name, own);
    }
    json_t *invocation =
        json_pack("{s:b, s:o, s:{s:o}}", "executionSuccessful", !inconclusive,
                  "toolExecutionNotifications", notes, "properties", "targets", targets);
    json_auto_t *log = json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:o}}, s:[o], s:o}]}", "$schema",
                                 "https://json.schemastore.org/sarif-2.1.0.json", "version",
                                 "2.1.0", "runs", "tool", "driver", "name", "fuzzgate", "rules",
                                 rules, "invocations", invocation, "results", results);
    json_write(&page->text, log);
}

const struct report_format sarif_format = {"sarif", write_sarif};
