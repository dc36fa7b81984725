#include "report/comment.h"

#include "base/digest.h"
#include "base/text.h"

#include <inttypes.h>

enum { FIELD_MAX_BYTES = 600, LISTED_WEAKENINGS = 20, MAX_REWRITES = 3 };

static const char hop_start[] = "- fuzz: ";

/* Each line keeps its line ending, so that the text of other gates is not changed. */
struct lines {
    struct arena arena;
    struct strings list;
    const char *ending;
};

static void insert(struct lines *lines, size_t at, const char *text) {
    struct strings *list = &lines->list;
    if (at && !text_ends(list->items[at - 1], "\n"))
        list->items[at - 1] =
            arena_printf(&lines->arena, "%s%s", list->items[at - 1], lines->ending);
    strings_add(&lines->arena, list, "");
    memmove((void *)(list->items + at + 1), (const void *)(list->items + at),
            (list->count - 1 - at) * sizeof *list->items);
    list->items[at] = arena_printf(&lines->arena, "%s%s", text, lines->ending);
}

static void replace(struct lines *lines, size_t at, const char *text) {
    const char *ending = text_ends(lines->list.items[at], "\r\n") ? "\r\n" : "\n";
    lines->list.items[at] = arena_printf(&lines->arena, "%s%s", text, ending);
}

static size_t find(const struct lines *lines, size_t from, const char *anchor) {
    while (from < lines->list.count &&
           !bytes_equal(bytes_trim(bytes_of(lines->list.items[from])), bytes_of(anchor)))
        from++;
    return from;
}

/* The lines between a part's anchors, which are added if they are missing. */
struct part {
    size_t first, end;
};

static struct part part_named(struct lines *lines, const char *name) {
    const char *start = arena_printf(&lines->arena, "<!-- %s:start -->", name),
               *end = arena_printf(&lines->arena, "<!-- %s:end -->", name);
    if (find(lines, 0, start) == lines->list.count) {
        if (lines->list.count)
            insert(lines, lines->list.count, "");
        insert(lines, lines->list.count, start);
    }
    struct part part = {find(lines, 0, start) + 1, find(lines, find(lines, 0, start), end)};
    if (part.end == lines->list.count)
        insert(lines, part.end = part.first, end);
    return part;
}

static const char *escaped_field(struct lines *lines, const char *text) {
    struct buffer escaped = {0};
    escape_markdown(&escaped, arena_printf(&lines->arena, "%.*s", FIELD_MAX_BYTES, text));
    return arena_keep(&lines->arena, &escaped).data;
}

/* Whether the line, after marks of emphasis and lists, starts with `word` and then one of `ends`.
 */
static bool is_labelled(const char *line, const char *word, const char *ends) {
    line += strspn(line, " \t|*`-_");
    if (!text_starts(line, word))
        return false;
    line += strlen(word);
    line += strspn(line, " *`_");
    return *line && strchr(ends, *line);
}

static void put_row(struct lines *lines, const struct receipt *receipt, const char *gate) {
    struct part part = part_named(lines, "gates");
    const char *row = arena_printf(&lines->arena, "| %s | %s | %s |", gate,
                                   escaped_field(lines, verdict_names[receipt->verdict.name]),
                                   escaped_field(lines, receipt->evidence));
    size_t after_table = 0;
    for (size_t i = part.first; i < part.end; i++) {
        if (is_labelled(lines->list.items[i], gate, "|")) {
            replace(lines, i, row);
            return;
        }
        after_table =
            bytes_start(bytes_trim(bytes_of(lines->list.items[i])), "|") ? i + 1 : after_table;
    }
    if (!after_table) {
        insert(lines, part.end, "| Gate | Status | Evidence |");
        insert(lines, part.end + 1, "|---|---|---|");
        insert(lines, after_table = part.end + 2, "");
    }
    insert(lines, after_table, row);
}

static void put_hop(struct lines *lines, const struct receipt *receipt) {
    struct part part = part_named(lines, "hoplog");
    const char *mark = arena_printf(&lines->arena, "(run %s)", escaped_field(lines, receipt->run));
    const char *hop =
        arena_printf(&lines->arena, "%s%s%s%.10s: %s; next: %s %s", hop_start,
                     escaped_field(lines, verdict_names[receipt->verdict.name]),
                     receipt->commit ? " at " : "", escaped_field(lines, or_empty(receipt->commit)),
                     escaped_field(lines, receipt->verdict.why.reason),
                     escaped_field(lines, receipt->next), mark);
    size_t after_text = part.first;
    for (size_t i = part.first; i < part.end; i++) {
        struct bytes line = bytes_trim(bytes_of(lines->list.items[i]));
        if (bytes_start(line, hop_start) && text_ends(arena_copy(&lines->arena, line), mark)) {
            replace(lines, i, hop);
            return;
        }
        after_text = line.size ? i + 1 : after_text;
    }
    insert(lines, after_text, hop);
}

/* Whether another fuzzing job's row is no pass. This job's pass then leaves the decision alone. */
static bool another_job_objects(struct lines *lines) {
    struct part part = part_named(lines, "gates");
    for (size_t i = part.first; i < part.end; i++) {
        const char *row = lines->list.items[i];
        if (is_labelled(row, "fuzz", "(|") &&
            (strstr(row, " | fail | ") || strstr(row, " | inconclusive | ")))
            return true;
    }
    return false;
}

/* Weakenings go at the top of the comment. Their anchors are removed when there are none. */
static void put_weakenings(struct lines *lines, const struct receipt *receipt, const char *name) {
    struct arena *arena = &lines->arena;
    struct strings all = receipt->weakenings;
    const char *job = name ? arena_printf(arena, "-%.8s", digest_sha1(bytes_of(name)).hex) : "",
               *start = arena_printf(arena, "<!-- fuzz-weakenings%s:start -->", job),
               *end = arena_printf(arena, "<!-- fuzz-weakenings%s:end -->", job);
    size_t at = find(lines, 0, start), last = find(lines, at, end);
    if (last == lines->list.count) {
        at = 0;
    } else {
        memmove((void *)(lines->list.items + at), (const void *)(lines->list.items + last + 1),
                (lines->list.count - last) * sizeof *lines->list.items);
        lines->list.count -= last + 1 - at;
    }
    if (!all.count)
        return;
    insert(lines, at++, start);
    insert(lines, at++, "**This change weakens the fuzzing gate:**");
    for (size_t i = 0; i < all.count && i < LISTED_WEAKENINGS; i++)
        insert(lines, at++, arena_printf(arena, "- %s", escaped_field(lines, all.items[i])));
    if (all.count > LISTED_WEAKENINGS)
        insert(lines, at++,
               arena_printf(arena, "- and %zu more, which the report lists",
                            all.count - LISTED_WEAKENINGS));
    insert(lines, at++, "");
    insert(lines, at, end);
}

static void put_decision(struct lines *lines, const struct receipt *receipt) {
    const char *const rows[][2] = {{"State", verdict_names[receipt->verdict.name]},
                                   {"Why", receipt->verdict.why.reason},
                                   {"Next", receipt->next}};
    for (size_t r = 0; r < LENGTH(rows); r++) {
        struct part part = part_named(lines, "decision");
        const char *line =
            arena_printf(&lines->arena, "**%s:** %s", rows[r][0], escaped_field(lines, rows[r][1]));
        size_t at = part.first;
        while (at < part.end && !is_labelled(lines->list.items[at], rows[r][0], ":"))
            at++;
        if (at < part.end)
            replace(lines, at, line);
        else
            insert(lines, at, line);
    }
}

bool comment_update(const char *body, const struct receipt *receipt, const char *name,
                    struct buffer *out) {
    struct lines lines = {.ending = strstr(body, "\r\n") ? "\r\n" : "\n"};
    for (size_t size; *body; body += size) {
        size = strcspn(body, "\n") + (strchr(body, '\n') != NULL);
        strings_add(&lines.arena, &lines.list,
                    arena_copy(&lines.arena, (struct bytes){body, size}));
    }
    put_weakenings(&lines, receipt, name);
    put_row(&lines, receipt,
            name ? arena_printf(&lines.arena, "fuzz (%s)", escaped_field(&lines, name)) : "fuzz");
    put_hop(&lines, receipt);
    if (!receipt_passes(receipt) || !another_job_objects(&lines))
        put_decision(&lines, receipt);
    size_t size = strlen(strings_join(&lines.arena, lines.list, ""));
    /* If the comment is too long, our oldest lines of the hop log are removed. */
    struct part hops = part_named(&lines, "hoplog");
    for (size_t i = hops.first; i < hops.end && size > COMMENT_MAX_BYTES; i++)
        if (text_starts(lines.list.items[i], hop_start) &&
            !strstr(lines.list.items[i], receipt->run)) {
            size -= strlen(lines.list.items[i]);
            lines.list.items[i] = "";
        }
    buffer_set(out, bytes_of(strings_join(&lines.arena, lines.list, "")));
    arena_release(&lines.arena);
    return size <= COMMENT_MAX_BYTES;
}

/* A reply that quotes the ledger has its anchors too, but not at the start of a line. */
static bool is_ledger(const json_t *comment) {
    for (struct bytes rest = bytes_of(json_text(comment, "body")), line;
         bytes_next_line(&rest, &line);)
        if (bytes_equal(bytes_trim(line), bytes_of("<!-- gates:start -->")))
            return true;
    return false;
}

static enum reply read_and_write(void *context, struct error *error) {
    struct thread *thread = context;
    const struct publication *job = thread->publication;
    struct api *api = &thread->publication->api;
    SCOPED(buffer) body = {0};
    json_t *comments, *comment;
    enum reply reply = api_list(api, thread->list_path, NULL, &comments, error);
    JSON_EACH(comment, comments)
        if (is_ledger(comment))
            break;
    const char *before = json_text(comment, "body");
    if (reply == REPLY_DONE && !comment_update(before, job->receipt, job->name, &body)) {
        error_set(error, "the ledger comment would be over the limit of %d bytes",
                  COMMENT_MAX_BYTES);
        error_hint(error, "shorten what other gates have written there");
        reply = REPLY_FAILED;
    }
    /* Forges trim a comment's end. */
    bool same = bytes_equal(bytes_trim(bytes_of(before)), bytes_trim(buffer_view(&body)));
    if (!same || !thread->outcome)
        thread->outcome = same ? "unchanged" : comment ? "updated" : "created";
    thread->wrote = !same;
    const char *path =
        comment
            ? arena_printf(api->arena, "%s/%" PRIu64, thread->edit_path, json_count(comment, "id"))
            : arena_copy(api->arena, bytes_until(bytes_of(thread->list_path), "?"));
    if (reply == REPLY_DONE && !same)
        reply = api_send(api, comment ? thread->edit_method : "POST", path,
                         json_pack("{s:s}", "body", body.data), NULL, error);
    json_decref(comments);
    return reply;
}

/* Forges have no conditional write, so one job of a matrix can undo another's. Each reads the
 * comment back until its row is there. */
enum reply comment_publish(struct thread *thread, struct error *error) {
    struct api *api = &thread->publication->api;
    enum reply reply;
    int rewrites = thread->publication->name && !api->dry ? MAX_REWRITES : 0;
    do
        reply = api_settle(api, read_and_write, thread, error);
    while (reply == REPLY_DONE && thread->wrote && rewrites-- > 0);
    return reply;
}
