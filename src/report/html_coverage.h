/* The HTML report's plots and annotated source. */
#pragma once

#include "report/report.h"

/* The CSS class of a verdict. */
const char *html_tone(enum verdict_name verdict);
void html_source_line(struct page *page, const char *style, uint64_t number, const char *text);

void html_timeline(struct page *page, const struct receipt *receipt);
void html_trend(struct page *page, struct run_history runs);
/* `coverage` may be NULL. */
void html_changed_lines(struct page *page, const struct coverage_summary *coverage);
void html_coverage(struct page *page, const struct coverage_summary *coverage);
