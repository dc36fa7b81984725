/* Text for a terminal or a CI log. All that is put on a page is escaped. */
#pragma once

#include "base/json.h"
#include "core/verdict.h"

enum style { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_GOOD, STYLE_BAD, STYLE_WARN };

struct page {
    struct buffer text;
    bool colour;
    struct arena arena; /* for what its writers need on the way */
};

void page_release(struct page *page);

PRINTF_LIKE(3) void page_put(struct page *page, enum style style, const char *format, ...);
/* Likewise, and ends the line. */
PRINTF_LIKE(3) void page_line(struct page *page, enum style style, const char *format, ...);
void page_end_line(struct page *page);

/* A line such as "warning: TEXT". */
void page_message(struct page *page, enum style style, const char *label, const char *text);

/* Copies `markup`, with the next of the texts in place of each {}. Only the texts are escaped, and
 * one that is NULL is empty. */
void buffer_fill(struct buffer *out, void (*escape)(struct buffer *out, const char *text),
                 const char *markup, struct strings texts);
#define TEXTS(...)                                                                                 \
    ((struct strings){(const char *[]){__VA_ARGS__}, LENGTH(((const char *[]){__VA_ARGS__})), 0})

/* Likewise, for HTML and XML. */
void page_fill(struct page *page, const char *markup, struct strings texts);
#define MARKUP(page, markup, ...) page_fill(page, markup, TEXTS(__VA_ARGS__))

/* Up to `most` lines of what another program printed, each behind a bar. */
void page_quote(struct page *page, struct bytes text, size_t most);

enum style style_of_verdict(enum verdict_name verdict);
enum style style_of_status(enum finding_status status);

/* The width that a column of `width` needs in order to hold `text` too. */
int widen(int width, const char *text);
/* The width of the longest `key` among the items. */
int column_width(const json_t *items, const char *key, int least);
