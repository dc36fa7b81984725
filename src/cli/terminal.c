#include "cli/terminal.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double redraw_seconds = 0.25, line_seconds = 10;

static bool is_capable(int fd) {
    return isatty(fd) && strcmp(or_empty(getenv("TERM")), "dumb") != 0;
}

bool wants_colour(int fd) {
    return is_capable(fd) && !*or_empty(getenv("NO_COLOR"));
}

/* Each format escapes the pieces that it is given, but two pieces can make a message together. */
bool terminal_write(int fd, struct bytes text) {
    SCOPED(buffer) escaped = {0};
    escape_service_messages(&escaped, text, "\\x23");
    return write_all(fd, buffer_view(&escaped));
}

void terminal_say(struct page *page) {
    bool written = terminal_write(STDERR_FILENO, buffer_view(&page->text));
    (void)written; /* a closed stderr must not stop a run */
    page_release(page);
}

static struct page erase(struct terminal *terminal) {
    struct page page = {.colour = wants_colour(STDERR_FILENO)};
    if (terminal->drawn)
        buffer_printf(&page.text, "\r\033[%zuA\033[J", terminal->drawn);
    terminal->drawn = 0;
    return page;
}

/* A line that wrapped would throw off the count of lines to erase, so wrapping is turned off. */
static void draw(struct terminal *terminal, struct page *page, struct page *transient) {
    for (size_t i = 0; i < transient->text.size; i++)
        terminal->drawn += transient->text.data[i] == '\n';
    buffer_printf(&page->text, "\033[?7l%s\033[?7h", buffer_text(&transient->text));
    page_release(transient);
}

static size_t usable_rows(void) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_row > 4 ? size.ws_row - 1U : 23;
}

static void on_building(void *context, size_t done, size_t all) {
    struct terminal *terminal = context;
    struct page page = erase(terminal), transient = {0};
    if (terminal->redraws) {
        page_put(&transient, STYLE_PLAIN, "building");
        if (all)
            page_put(&transient, STYLE_PLAIN, ": %zu of %zu steps", done, all);
        page_end_line(&transient);
        draw(terminal, &page, &transient);
    } else if (!terminal->told_building) {
        page_line(&page, STYLE_PLAIN, "building");
    }
    terminal->told_building = true;
    terminal_say(&page);
}

static void on_fuzzing(void *context, const struct receipt *receipt) {
    struct terminal *terminal = context;
    struct page page = erase(terminal), transient = {.colour = page.colour};
    if (!terminal->told_fuzzing) {
        page_line(&page, STYLE_FAINT, "fuzzing for %s on %" PRIu64 " core%s, with --seed %" PRIu64,
                  label_duration(receipt->seconds.box).text, receipt->jobs, plural(receipt->jobs),
                  receipt->seed);
        terminal->next_lines = now() + line_seconds / 2;
    }
    terminal->told_fuzzing = true;
    live_news(&terminal->live, &page, receipt);
    if (terminal->redraws) {
        live_table(&terminal->live, &transient, receipt, usable_rows());
        draw(terminal, &page, &transient);
    } else if (now() >= terminal->next_lines) {
        live_lines(&terminal->live, &page, receipt);
        terminal->next_lines = now() + line_seconds / 2;
    }
    terminal_say(&page);
}

struct observer terminal_open(struct terminal *terminal) {
    *terminal = (struct terminal){.redraws = is_capable(STDERR_FILENO) && !*or_empty(getenv("CI"))};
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

void terminal_show_campaign(struct terminal *terminal, const struct receipt *status) {
    struct page page = erase(terminal), transient = {.colour = page.colour};
    if (terminal->redraws) {
        campaign_page(&transient, status, usable_rows());
        draw(terminal, &page, &transient);
    } else if (now() >= terminal->next_lines) {
        campaign_page(&page, status, SIZE_MAX);
        terminal->next_lines = now() + line_seconds;
    }
    terminal_say(&page);
}
