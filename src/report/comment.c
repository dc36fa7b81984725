#include "report/comment.h"

#include "base/text.h"

enum { FIELD_MAX_BYTES = 600 };

static const char hop_start[] = "- fuzz: ";

/* The lines keep their own ends, so that what is not ours stays as it was. */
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

static const char *field(struct lines *lines, const json_t *receipt, const char *key) {
    struct buffer text = {0};
    escape_markdown(&text,
                    arena_printf(&lines->arena, "%.*s", FIELD_MAX_BYTES, json_text(receipt, key)));
    const char *escaped = arena_copy(&lines->arena, buffer_view(&text));
    buffer_release(&text);
    return escaped;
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

static void put_row(struct lines *lines, const json_t *receipt) {
    struct part part = part_named(lines, "gates");
    const char *row =
        arena_printf(&lines->arena, "| fuzz | %s | %s |", field(lines, receipt, "verdict"),
                     field(lines, receipt, "evidence"));
    size_t after_table = 0;
    for (size_t i = part.first; i < part.end; i++) {
        if (is_labelled(lines->list.items[i], "fuzz", "|")) {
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

static void put_hop(struct lines *lines, const json_t *receipt) {
    struct part part = part_named(lines, "hoplog");
    const char *mark = arena_printf(&lines->arena, "(run %s)", field(lines, receipt, "run"));
    const char *hop = arena_printf(
        &lines->arena, "%s%s%s%.10s: %s; next: %s %s", hop_start, field(lines, receipt, "verdict"),
        json_object_get(receipt, "commit") ? " at " : "", field(lines, receipt, "commit"),
        field(lines, receipt, "reason"), field(lines, receipt, "next"), mark);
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

static void put_decision(struct lines *lines, const json_t *receipt) {
    static const char *const rows[][2] = {
        {"State", "verdict"}, {"Why", "reason"}, {"Next", "next"}};
    for (size_t r = 0; r < LENGTH(rows); r++) {
        struct part part = part_named(lines, "decision");
        const char *line = arena_printf(&lines->arena, "**%s:** %s", rows[r][0],
                                        field(lines, receipt, rows[r][1]));
        size_t at = part.first;
        while (at < part.end && !is_labelled(lines->list.items[at], rows[r][0], ":"))
            at++;
        if (at < part.end)
            replace(lines, at, line);
        else
            insert(lines, at, line);
    }
}

bool comment_update(const char *body, const json_t *receipt, struct buffer *out) {
    struct lines lines = {.ending = strstr(body, "\r\n") ? "\r\n" : "\n"};
    for (size_t size; *body; body += size) {
        size = strcspn(body, "\n") + (strchr(body, '\n') != NULL);
        strings_add(&lines.arena, &lines.list,
                    arena_copy(&lines.arena, (struct bytes){body, size}));
    }
    put_row(&lines, receipt);
    put_hop(&lines, receipt);
    put_decision(&lines, receipt);
    size_t size = strlen(strings_join(&lines.arena, lines.list, ""));
    /* Our oldest hops make room. */
    struct part hops = part_named(&lines, "hoplog");
    for (size_t i = hops.first; i < hops.end && size > COMMENT_MAX_BYTES; i++)
        if (text_starts(lines.list.items[i], hop_start) &&
            !strstr(lines.list.items[i], json_text(receipt, "run"))) {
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

enum reply comment_publish(void *context, struct error *error) {
    struct thread *thread = context;
    struct buffer body = {0};
    json_t *comments, *comment;
    enum reply reply = api_list(thread->api, thread->list_path, NULL, &comments, error);
    JSON_EACH(comment, comments)
        if (is_ledger(comment))
            break;
    const char *before = json_text(comment, "body");
    if (reply == REPLY_DONE && !comment_update(before, thread->receipt, &body)) {
        error_set(error, "the ledger comment would be over the limit of %d bytes",
                  COMMENT_MAX_BYTES);
        error_hint(error, "shorten what other gates have written there");
        reply = REPLY_FAILED;
    }
    /* Forges trim a comment's end. */
    bool same = bytes_equal(bytes_trim(bytes_of(before)), bytes_trim(buffer_view(&body)));
    if (!same || !thread->outcome)
        thread->outcome = same ? "unchanged" : comment ? "updated" : "created";
    if (reply == REPLY_DONE && !same)
        reply = api_send(
            thread->api, comment ? thread->edit_method : "POST",
            comment ? arena_printf(thread->api->arena, "%s/%llu", thread->edit_path,
                                   (unsigned long long)json_count(comment, "id"))
                    : arena_copy(thread->api->arena, bytes_until(bytes_of(thread->list_path), "?")),
            json_pack("{s:s}", "body", body.data), NULL, error);
    json_decref(comments);
    buffer_release(&body);
    return reply;
}
