/* JUnit XML: a test case for each target, and one for a verdict that no target explains. */
#include "base/text.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/text.h"

struct counts {
    size_t tests, failures, errors, skipped;
};

static void put_attribute(struct buffer *out, const char *name, const char *value) {
    buffer_printf(out, " %s=\"", name);
    escape_markup(out, value, false);
    buffer_add_text(out, "\"");
}

static void put_details(struct page *page, struct findings findings,
                        const struct target_receipt *target) {
    SCOPED(page) tables = {0};
    FOR_EACH(finding, findings)
        if (strings_contain((*finding)->targets, target->result.name))
            MARKUP(page, "{}: {}\n\n", finding_title(&page->arena, *finding),
                   finding_plain_text(&page->arena, *finding));
    text_grids(&tables, target);
    MARKUP(page, "{}{}", tables.text.data, risk_text(&page->arena, target));
    if (target->verdict.why.fix)
        MARKUP(page, "fix: {}\n{}", target->verdict.why.fix, target->verdict.why.output);
}

static void put_case(struct page *page, struct findings findings,
                     const struct target_receipt *target, struct counts *counts) {
    static const char *const elements[] = {[VERDICT_INCONCLUSIVE] = "error",
                                           [VERDICT_PASS] = "system-out",
                                           [VERDICT_FAIL] = "failure",
                                           [VERDICT_NOT_RUN] = "skipped",
                                           [VERDICT_SKIPPED] = "skipped"};
    enum verdict_name verdict = target->verdict.name;
    struct buffer *out = &page->text;
    counts->tests++;
    counts->failures += verdict == VERDICT_FAIL;
    counts->errors += verdict == VERDICT_INCONCLUSIVE;
    counts->skipped += verdict == VERDICT_NOT_RUN || verdict == VERDICT_SKIPPED;
    buffer_add_text(out, "    <testcase classname=\"fuzzgate\"");
    put_attribute(out, "name", target->result.name);
    buffer_printf(out, " time=\"%.3f\">\n      <%s", target->seconds, elements[verdict]);
    if (verdict != VERDICT_PASS)
        put_attribute(out, "message", target->verdict.why.reason);
    buffer_add_text(out, ">");
    put_details(page, findings, target);
    buffer_printf(out, "</%s>\n    </testcase>\n", elements[verdict]);
}

/* Few viewers show properties. A skipped case stands out in all of them, and fails nothing. */
static void put_weakenings(struct page *page, struct strings weakenings, struct counts *counts) {
    counts->tests++;
    counts->skipped++;
    MARKUP(page, "    <testcase classname=\"fuzzgate\" name=\"{}\">\n      <skipped",
           WEAKENINGS_HEADING);
    put_attribute(&page->text, "message", strings_join(&page->arena, weakenings, "; "));
    buffer_add_text(&page->text, "/>\n    </testcase>\n");
}

static void write_junit(struct page *page, const struct report *report) {
    const struct receipt *receipt = report->receipt;
    struct buffer *out = &page->text;
    SCOPED(page) cases = {0};
    struct counts counts = {0};
    if (receipt->weakenings.count)
        put_weakenings(&cases, receipt->weakenings, &counts);
    FOR_EACH(target, receipt->targets)
        put_case(&cases, receipt->findings, target, &counts);
    if (!counts.errors && !counts.failures && receipt->verdict.name != VERDICT_PASS)
        put_case(&cases, receipt->findings,
                 &(struct target_receipt){{"the gate"}, receipt->verdict}, &counts);
    const char *totals = arena_printf(
        &page->arena,
        " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"",
        counts.tests, counts.failures, counts.errors, counts.skipped, receipt->seconds.used);
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fuzzgate\"%s>\n  "
                  "<testsuite name=\"fuzzgate\"%s>\n"
                  "    <properties>\n      <property name=\"evidence\"",
                  totals, totals);
    put_attribute(out, "value", receipt->evidence);
    buffer_printf(out, "/>\n    </properties>\n%s  </testsuite>\n</testsuites>\n",
                  buffer_text(&cases.text));
}

const struct report_format junit_format = {"junit", write_junit};
