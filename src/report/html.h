/* The parts of the HTML report. */
#ifndef FUZZGATE_REPORT_HTML_H
#define FUZZGATE_REPORT_HTML_H

#include "base/json.h"

struct html {
    struct arena arena;
    struct buffer *out;
    const json_t *receipt;
};

/* The markup is ours, and the text between anyone's. */
void html_put(struct html *html, const char *before, const char *text, const char *after);
/* A class that is safe to put in an attribute, for a verdict or a status. */
const char *html_tone(const char *word);
void html_source_line(struct html *html, const char *style, uint64_t number, const char *text);

/* html_coverage.c */
void html_timeline(struct html *html);
void html_changed_lines(struct html *html);
void html_coverage(struct html *html);
void html_trend(struct html *html);

#endif
