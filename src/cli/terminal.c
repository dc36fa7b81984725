#include "cli/terminal.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double redraw_seconds = 0.25, line_seconds = 10;

static bool is_set(const char *name) {
    const char *value = getenv(name);
    return value && *value;
}

static bool is_capable(int fd) {
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

bool wants_colour(int fd) {
    return is_capable(fd) && !is_set("NO_COLOR");
}

void terminal_say(struct page *page) {
    bool written = write_all(STDERR_FILENO, buffer_view(&page->text));
    (void)written; /* a closed stderr must not stop a run */
    buffer_release(&page->text);
}

static struct page erase(struct terminal *terminal) {
    struct page page = {.colour = wants_colour(STDERR_FILENO)};
    if (terminal->drawn)
        buffer_printf(&page.text, "\r\033[%zuA\033[J", terminal->drawn);
    terminal->drawn = 0;
    return page;
}

/* A line that wrapped would throw off the count of lines to erase, so wrapping is turned off. */
static void draw(struct terminal *terminal, struct page *page, struct page *passing) {
    for (size_t i = 0; i < passing->text.size; i++)
        terminal->drawn += passing->text.data[i] == '\n';
    buffer_printf(&page->text, "\033[?7l%s\033[?7h", buffer_text(&passing->text));
    buffer_release(&passing->text);
}

static size_t usable_rows(void) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_row > 4 ? size.ws_row - 1U : 23;
}

static void on_building(void *context, size_t done, size_t all) {
    struct terminal *terminal = context;
    struct page page = erase(terminal), passing = {0};
    if (terminal->redraws) {
        page_put(&passing, STYLE_PLAIN, "building");
        if (all)
            page_put(&passing, STYLE_PLAIN, ": %zu of %zu steps", done, all);
        page_end_line(&passing);
        draw(terminal, &page, &passing);
    } else if (!terminal->told_building) {
        page_line(&page, STYLE_PLAIN, "building");
    }
    terminal->told_building = true;
    terminal_say(&page);
}

static void on_fuzzing(void *context, const json_t *receipt) {
    struct terminal *terminal = context;
    struct page page = erase(terminal), passing = {.colour = page.colour};
    if (!terminal->told_fuzzing) {
        page_line(&page, STYLE_FAINT, "fuzzing for %s on %" PRIu64 " core%s, with --seed %" PRIu64,
                  label_duration(json_seconds(json_object_get(receipt, "seconds"), "box")).text,
                  json_count(receipt, "jobs"), plural(json_count(receipt, "jobs")),
                  json_count(receipt, "seed"));
        terminal->next_lines = now() + line_seconds / 2;
    }
    terminal->told_fuzzing = true;
    live_news(&terminal->live, &page, receipt);
    if (terminal->redraws) {
        live_table(&terminal->live, &passing, receipt, usable_rows());
        draw(terminal, &page, &passing);
    } else if (now() >= terminal->next_lines) {
        live_lines(&terminal->live, &page, receipt);
        terminal->next_lines = now() + line_seconds / 2;
    }
    terminal_say(&page);
}

struct observer terminal_open(struct terminal *terminal) {
    *terminal = (struct terminal){.redraws = is_capable(STDERR_FILENO) && !is_set("CI")};
    return (struct observer){on_building, on_fuzzing,
                             terminal->redraws ? redraw_seconds : line_seconds, terminal};
}

void terminal_close(struct terminal *terminal) {
    struct page page = erase(terminal);
    if (terminal->told_fuzzing)
        page_end_line(&page);
    terminal_say(&page);
    live_release(&terminal->live);
}

void terminal_show(struct terminal *terminal,
                   void (*write)(struct page *page, const json_t *item, size_t rows),
                   const json_t *item) {
    struct page page = erase(terminal), passing = {.colour = page.colour};
    if (terminal->redraws) {
        write(&passing, item, usable_rows());
        draw(terminal, &page, &passing);
    } else if (now() >= terminal->next_lines) {
        write(&page, item, SIZE_MAX);
        terminal->next_lines = now() + line_seconds;
    }
    terminal_say(&page);
}
