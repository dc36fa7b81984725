#include "report/page.h"

#include "base/text.h"

enum { QUOTED_LINE_BYTES = 300 };

static void put(struct page *page, enum style style, const char *format, va_list arguments) {
    static const char *const codes[] = {NULL, "1", "2", "1;32", "1;31", "1;33"};
    SCOPED(buffer) text = {0};
    bool styled = page->colour && style != STYLE_PLAIN;
    buffer_vprintf(&text, format, arguments);
    if (styled)
        buffer_printf(&page->text, "\033[%sm", codes[style]);
    escape_terminal(&page->text, buffer_view(&text), false);
    buffer_add_text(&page->text, styled ? "\033[0m" : "");
}

void page_put(struct page *page, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put(page, style, format, arguments);
    va_end(arguments);
}

void page_line(struct page *page, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put(page, style, format, arguments);
    va_end(arguments);
    page_end_line(page);
}

void page_end_line(struct page *page) {
    while (page->text.size && page->text.data[page->text.size - 1] == ' ')
        buffer_truncate(&page->text, page->text.size - 1);
    buffer_add_text(&page->text, "\n");
}

void page_message(struct page *page, enum style style, const char *label, const char *text) {
    page_put(page, style, "%s:", label);
    page_line(page, STYLE_PLAIN, " %s", text);
}

void page_release(struct page *page) {
    buffer_release(&page->text);
    arena_release(&page->arena);
}

void buffer_fill(struct buffer *out, void (*escape)(struct buffer *out, const char *text),
                 const char *markup, struct strings texts) {
    const char *hole;
    for (size_t i = 0; i < texts.count && (hole = strstr(markup, "{}")); i++, markup = hole + 2) {
        buffer_add(out, (struct bytes){markup, (size_t)(hole - markup)});
        escape(out, or_empty(texts.items[i]));
    }
    buffer_add_text(out, markup);
}

static void escape_markup_lines(struct buffer *out, const char *text) {
    escape_markup(out, text, true);
}

void page_fill(struct page *page, const char *markup, struct strings texts) {
    buffer_fill(&page->text, escape_markup_lines, markup, texts);
}

void page_quote(struct page *page, struct bytes text, size_t most) {
    struct bytes line;
    for (text = bytes_trim(text); most && bytes_next_line(&text, &line); most--) {
        page_put(page, STYLE_FAINT, "    | ");
        line.size = line.size > QUOTED_LINE_BYTES ? QUOTED_LINE_BYTES : line.size;
        escape_terminal(&page->text, line, false);
        page_end_line(page);
    }
    if (text.size)
        page_line(page, STYLE_FAINT, "    | ...");
}

enum style style_of_verdict(enum verdict_name verdict) {
    static const enum style styles[] = {[VERDICT_INCONCLUSIVE] = STYLE_WARN,
                                        [VERDICT_PASS] = STYLE_GOOD,
                                        [VERDICT_FAIL] = STYLE_BAD,
                                        [VERDICT_NOT_RUN] = STYLE_FAINT,
                                        [VERDICT_SKIPPED] = STYLE_FAINT};
    return styles[verdict];
}

enum style style_of_status(enum finding_status status) {
    static const enum style styles[] = {
        [FINDING_NEW] = STYLE_BAD,        [FINDING_UNCONFIRMED] = STYLE_BAD,
        [FINDING_FLAKY] = STYLE_WARN,     [FINDING_KNOWN] = STYLE_FAINT,
        [FINDING_REJECTED] = STYLE_FAINT, [FINDING_FIXED] = STYLE_GOOD};
    return styles[status];
}

int widen(int width, const char *text) {
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

int column_width(const json_t *items, const char *key, int least) {
    const json_t *item;
    JSON_EACH(item, items)
        least = widen(least, json_text(item, key));
    return least;
}
