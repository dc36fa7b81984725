#include "report/page.h"

#include "base/text.h"

enum { QUOTED_LINE_BYTES = 300 };

static void put(struct page *page, enum style style, const char *format, va_list arguments) {
    static const char *const codes[] = {NULL, "1", "2", "1;32", "1;31", "1;33"};
    struct buffer text = {0};
    bool styled = page->colour && style != STYLE_PLAIN;
    buffer_vprintf(&text, format, arguments);
    if (styled)
        buffer_printf(&page->text, "\033[%sm", codes[style]);
    escape_terminal(&page->text, buffer_view(&text), false);
    buffer_add_text(&page->text, styled ? "\033[0m" : "");
    buffer_release(&text);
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

enum style style_of(const char *word) {
    if (text_index(word, (const char *[]){"pass", "fixed", "clean", NULL}) >= 0)
        return STYLE_GOOD;
    if (text_index(word, (const char *[]){"fail", "new", "unconfirmed", "finding", NULL}) >= 0)
        return STYLE_BAD;
    return text_index(
               word, (const char *[]){"inconclusive", "flaky", "blocked", "did-not-run", NULL}) >= 0
               ? STYLE_WARN
               : STYLE_FAINT;
}

int column_width(const json_t *items, const char *key, int least) {
    const json_t *item;
    JSON_EACH(item, items)
        if ((int)strlen(json_text(item, key)) > least)
            least = (int)strlen(json_text(item, key));
    return least;
}
