#include "report/report.h"

static void write_json(struct page *page, const struct report *report) {
    json_write(&page->text, report->stored);
}

static const struct report_format json_format = {"json", write_json};
extern const struct report_format text_format, markdown_format, html_format, sarif_format,
    junit_format;

const struct report_format *const report_formats[] = {
    &text_format, &json_format, &markdown_format, &html_format, &sarif_format, &junit_format, NULL};

#define RECORD struct past_run
static const struct field past_run_fields[] = {{"run", AT(run), .always = true},
                                               {"commit", AT(commit), .always = true},
                                               {"verdict", AT(verdict), .names = verdict_names},
                                               {"edges", AT(edges)},
                                               {0}};
#undef RECORD

struct run_history history_from_json(struct arena *arena, const json_t *runs) {
    struct run_history history = {0};
    const json_t *run;
    JSON_EACH(run, runs)
        fields_read(arena, run, past_run_fields, LIST_PUSH(arena, &history));
    return history;
}
