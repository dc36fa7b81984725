/* SARIF 2.1.0: a rule for each class, and a result for each finding. */
#include "base/text.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/formats.h"

/* Brackets make a link there, and braces a placeholder. */
static json_t *message_of(const char *text) {
    struct buffer plain = {0}, escaped = {0};
    escape_terminal(&plain, bytes_of(text), true);
    for (const char *at = buffer_text(&plain); *at; at++)
        buffer_printf(&escaped, "%s%c",
                      strchr("[]", *at) ? "\\"
                      : *at == '{'      ? "{"
                      : *at == '}'      ? "}"
                                        : "",
                      *at);
    json_t *message = json_pack("{s:s}", "text", buffer_text(&escaped));
    buffer_release(&plain);
    buffer_release(&escaped);
    return message;
}

static json_t *location_of(struct arena *arena, struct spot spot) {
    return json_pack("{s:{s:{s:s}, s:{s:I}}}", "physicalLocation", "artifactLocation", "uri",
                     url_quote(arena, spot.path ? spot.path : "fuzzgate.yaml", true), "region",
                     "startLine", (json_int_t)spot.line);
}

static size_t index_of_rule(struct arena *arena, json_t *rules, const char *class) {
    const char *id = arena_printf(arena, "fuzzgate/%s", class);
    json_t *rule;
    JSON_EACH(rule, rules)
        if (json_text_is(rule, "id", id))
            return rule_index;
    json_array_append_new(
        rules,
        json_pack("{s:s, s:o, s:o, s:o}", "id", id, "shortDescription",
                  message_of(arena_printf(arena, "Fuzzing found a defect of the class %s", class)),
                  "fullDescription",
                  message_of(arena_printf(
                      arena,
                      "An input made one of the project's harnesses show a defect of the class %s.",
                      class)),
                  "help", message_of(finding_advice(class))));
    return json_array_size(rules) - 1;
}

static json_t *result_of(struct arena *arena, const json_t *receipt, const json_t *finding,
                         json_t *rules) {
    size_t index = index_of_rule(arena, rules, json_text(finding, "class"));
    json_t *frames = json_array(), *frame;
    json_t *result =
        json_pack("{s:O, s:I, s:s, s:o, s:[o], s:{s:s}}", "ruleId",
                  json_object_get(json_array_get(rules, index), "id"), "ruleIndex",
                  (json_int_t)index, "level",
                  finding_fails(finding)                     ? "error"
                  : json_text_is(finding, "status", "flaky") ? "warning"
                                                             : "note",
                  "message", message_of(finding_story(arena, finding)), "locations",
                  location_of(arena, finding_spot(arena, receipt, finding)), "partialFingerprints",
                  "primaryLocationLineHash", json_text(finding, "id"));
    if (json_object_get(finding, "decision") && json_text_is(finding, "status", "known"))
        json_object_set_new(result, "suppressions",
                            json_pack("[{s:s, s:s}]", "kind", "external", "justification",
                                      json_text(finding, "reason")));
    JSON_EACH(frame, json_object_get(finding, "frames")) {
        struct spot spot =
            spot_in_repository(arena, receipt, json_text(frame, "file"), json_count(frame, "line"));
        json_t *location = spot.path ? location_of(arena, spot) : json_object();
        json_object_set_new(location, "message", message_of(json_text(frame, "function")));
        json_array_append_new(frames, json_pack("{s:o}", "location", location));
    }
    if (json_array_size(frames))
        json_object_set_new(result, "stacks", json_pack("[{s:O}]", "frames", frames));
    json_decref(frames);
    return result;
}

void sarif_write(struct buffer *out, const json_t *receipt) {
    struct arena arena = {0};
    json_t *rules = json_array(), *results = json_array(), *finding;
    bool inconclusive = json_text_is(receipt, "verdict", "inconclusive");
    JSON_EACH(finding, json_object_get(receipt, "findings"))
        json_array_append_new(results, result_of(&arena, receipt, finding, rules));
    /* No results must not read as a pass where nothing was shown. */
    json_t *invocation =
        json_pack("{s:b, s:[{s:s, s:o}]}", "executionSuccessful", !inconclusive,
                  "toolExecutionNotifications", "level", inconclusive ? "error" : "note", "message",
                  message_of(arena_printf(&arena, "%s: %s", json_text(receipt, "verdict"),
                                          json_text(receipt, "evidence"))));
    json_t *target, *figures = json_object();
    JSON_EACH(target, json_object_get(receipt, "targets")) {
        json_t *own = json_pack("{s:O*, s:O*, s:O*}", "stats", json_object_get(target, "stats"),
                                "metrics", json_object_get(target, "metrics"), "marks",
                                json_object_get(target, "marks"));
        if (json_object_size(own))
            json_object_set(figures, json_text(target, "name"), own);
        json_decref(own);
    }
    json_object_set_new(invocation, "properties", json_pack("{s:o}", "targets", figures));
    json_t *log = json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:o}}, s:[o], s:o}]}", "$schema",
                            "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0",
                            "runs", "tool", "driver", "name", "fuzzgate", "rules", rules,
                            "invocations", invocation, "results", results);
    json_write(out, log);
    json_decref(log);
    arena_release(&arena);
}
