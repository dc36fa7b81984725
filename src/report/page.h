/* Text for a terminal or a CI log. All that is put on a page is escaped. */
#ifndef FUZZGATE_REPORT_PAGE_H
#define FUZZGATE_REPORT_PAGE_H

#include "base/json.h"

enum style { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_GOOD, STYLE_BAD, STYLE_WARN };

struct page {
    struct buffer text;
    bool colour;
};

PRINTF_LIKE(3) void page_put(struct page *page, enum style style, const char *format, ...);
/* Likewise, and ends the line. */
PRINTF_LIKE(3) void page_line(struct page *page, enum style style, const char *format, ...);
void page_end_line(struct page *page);

/* Up to `most` lines of what another program printed, each behind a bar. */
void page_quote(struct page *page, struct bytes text, size_t most);

/* For a verdict or a finding's status. */
enum style style_of(const char *word);

/* The width of the longest `key` among the items. */
int column_width(const json_t *items, const char *key, int least);

#endif
