/* JUnit XML: a test case for each target, and one for a verdict that no target explains. */
#include "base/text.h"
#include "report/facts.h"
#include "report/formats.h"
#include "report/text.h"
#include "triage/ledger.h"

struct counts {
    size_t tests, failures, errors, skipped;
};

static void put_attribute(struct buffer *out, const char *name, const char *value) {
    buffer_printf(out, " %s=\"", name);
    escape_markup(out, value, false);
    buffer_add_text(out, "\"");
}

static void put_details(struct buffer *out, const json_t *receipt, const json_t *item) {
    struct arena arena = {0};
    const json_t *finding;
    JSON_EACH(finding, json_object_get(receipt, "findings"))
        if (finding_concerns(finding, json_text(item, "name")))
            escape_markup(out,
                          arena_printf(&arena, "%s %s finding %s: %s\n\n",
                                       json_text(finding, "status"), json_text(finding, "class"),
                                       json_text(finding, "id"), finding_story(&arena, finding)),
                          true);
    struct page figures = {0};
    text_grids(&figures, item);
    escape_markup(out, buffer_text(&figures.text), true);
    buffer_release(&figures.text);
    if (json_object_get(item, "fix"))
        escape_markup(
            out,
            arena_printf(&arena, "fix: %s\n%s", json_text(item, "fix"), json_text(item, "output")),
            true);
    arena_release(&arena);
}

static void put_case(struct buffer *out, const json_t *receipt, const json_t *item,
                     const char *name, struct counts *counts) {
    const char *verdict = json_text(item, "verdict");
    const char *element = strcmp(verdict, "pass") == 0           ? "system-out"
                          : strcmp(verdict, "fail") == 0         ? "failure"
                          : strcmp(verdict, "inconclusive") == 0 ? "error"
                                                                 : "skipped";
    counts->tests++;
    counts->failures += strcmp(element, "failure") == 0;
    counts->errors += strcmp(element, "error") == 0;
    counts->skipped += strcmp(element, "skipped") == 0;
    buffer_add_text(out, "    <testcase classname=\"fuzzgate\"");
    put_attribute(out, "name", name);
    buffer_printf(out, " time=\"%.3f\">\n      <%s", json_seconds(item, "seconds"), element);
    if (strcmp(verdict, "pass") != 0)
        put_attribute(out, "message", json_text(item, "reason"));
    buffer_add_text(out, ">");
    put_details(out, receipt, item);
    buffer_printf(out, "</%s>\n    </testcase>\n", element);
}

void junit_write(struct buffer *out, const json_t *receipt) {
    struct buffer cases = {0}, figures = {0};
    struct counts counts = {0};
    const json_t *target;
    JSON_EACH(target, json_object_get(receipt, "targets"))
        put_case(&cases, receipt, target, json_text(target, "name"), &counts);
    if (!counts.errors && !counts.failures && !json_text_is(receipt, "verdict", "pass"))
        put_case(&cases, receipt, receipt, "the gate", &counts);
    buffer_printf(&figures,
                  " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"",
                  counts.tests, counts.failures, counts.errors, counts.skipped,
                  json_seconds(json_object_get(receipt, "seconds"), "used"));
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fuzzgate\"%s>\n  "
                  "<testsuite name=\"fuzzgate\"%s>\n"
                  "    <properties>\n      <property name=\"evidence\"",
                  figures.data, figures.data);
    put_attribute(out, "value", json_text(receipt, "evidence"));
    buffer_printf(out, "/>\n    </properties>\n%s  </testsuite>\n</testsuites>\n",
                  buffer_text(&cases));
    buffer_release(&cases);
    buffer_release(&figures);
}
