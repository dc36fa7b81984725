/* Markdown, for a check's summary or a comment. No line starts with text from the receipt. */
#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/formats.h"
#include "report/grid.h"

#include <inttypes.h>

enum { LISTED_GAPS = 40, NOTICE_BYTES = 200, FIELD_MAX_BYTES = 6000 };

/* Parts are added whole, or not at all. */
struct document {
    struct arena arena;
    struct buffer *out, part;
    size_t most, left_out;
};

static void commit(struct document *document) {
    if (document->out->size + document->part.size + NOTICE_BYTES <= document->most)
        buffer_add(document->out, buffer_view(&document->part));
    else
        document->left_out++;
    buffer_truncate(&document->part, 0);
}

static void say(struct document *document, const char *before, const char *text,
                const char *after) {
    buffer_add_text(&document->part, before);
    escape_markdown(&document->part, arena_printf(&document->arena, "%.*s", FIELD_MAX_BYTES, text));
    buffer_add_text(&document->part, after);
}

/* Each line has a bar before it, so that none is a command to a forge or a runner. */
static void quote(struct document *document, const char *text) {
    struct bytes rest = bytes_trim(
                     bytes_of(arena_printf(&document->arena, "%.*s", FIELD_MAX_BYTES, text))),
                 line;
    if (!rest.size)
        return;
    buffer_add_text(&document->part, "<pre>");
    while (bytes_next_line(&rest, &line)) {
        buffer_add_text(&document->part, "\n│ ");
        escape_markup(&document->part, arena_copy(&document->arena, line), false);
    }
    buffer_add_text(&document->part, "\n</pre>\n\n");
}

static void put_finding(struct document *document, const json_t *finding) {
    struct arena *arena = &document->arena;
    const json_t *source = json_object_get(finding, "source"), *line;
    uint64_t faulty = json_count(json_array_get(json_object_get(finding, "frames"), 0), "line");
    struct strings lines = {0};
    say(document, "### ",
        arena_printf(arena, "%s %s finding %s in %s", json_text(finding, "status"),
                     json_text(finding, "class"), json_text(finding, "id"),
                     json_text(finding, "target")),
        "\n\n");
    if (json_text_is(finding, "base", "same"))
        say(document, "The base has it too.", "", "\n\n");
    quote(document, finding_story(arena, finding));
    JSON_EACH(line, json_object_get(source, "lines")) {
        uint64_t number = json_count(source, "first_line") + line_index;
        strings_add(arena, &lines,
                    arena_printf(arena, "%c%5" PRIu64 "  %s", number == faulty ? '>' : '.', number,
                                 json_string_value(line)));
    }
    quote(document, strings_join(arena, lines, "\n"));
    quote(document, json_text(finding, "input_debug"));
    commit(document);
}

static void put_targets(struct document *document, const json_t *targets) {
    struct arena *arena = &document->arena;
    const json_t *target, *note;
    say(document,
        "| target | verdict | engine | executions | edges | why |\n|---|---|---|--:|--:|---|\n", "",
        "");
    JSON_EACH(target, targets) {
        say(document, "| ", json_text(target, "name"), " | ");
        say(document, "", json_text(target, "verdict"), " | ");
        say(document, "", json_text(target, "engine"), " | ");
        say(document, "",
            json_object_get(target, "executions")
                ? label_count(json_count(target, "executions")).text
                : "",
            " | ");
        say(document, "",
            json_object_get(target, "edges")
                ? arena_printf(arena, "%" PRIu64, json_count(target, "edges"))
                : "",
            " | ");
        say(document, "", json_text(target, "reason"), "");
        if (json_object_get(target, "fix"))
            say(document, "<br>Fix: ", json_text(target, "fix"), "");
        JSON_EACH(note, json_object_get(target, "notes"))
            say(document, "<br>Note: ", json_string_value(note), "");
        say(document, " |\n", "", "");
        commit(document);
    }
    buffer_add_text(document->out, "\n");
    JSON_EACH(target, targets)
        if (*json_text(target, "output")) {
            say(document, "Output of ", json_text(target, "name"), ":\n\n");
            quote(document, json_text(target, "output"));
            commit(document);
        }
}

static void put_grids(struct document *document, const char *name, struct grids grids) {
    for (const struct grid *grid = grids.items; grid < LIST_END(&grids); grid++) {
        if (grid == grids.items)
            say(document, "Figures of ", name, ":\n\n");
        for (size_t r = 0; r < grid->count; r++) {
            for (size_t c = 0; c < grid->items[r].count; c++)
                say(document, "| ", grid->items[r].items[c], " ");
            for (size_t c = 0; r == 0 && c < grid->items->count; c++)
                say(document, c ? "" : "|\n", "", grid->numbers >> c & 1 ? "|--:" : "|---");
            say(document, "|\n", "", r + 1 == grid->count ? "\n" : "");
        }
        commit(document);
    }
}

static void put_changed(struct document *document, const json_t *coverage) {
    struct arena *arena = &document->arena;
    const json_t *changed = json_object_get(coverage, "changed"), *file;
    struct gaps gaps = unreached_gaps(arena, coverage);
    if (json_object_get(coverage, "lines"))
        say(document, "Lines reached: ", share_text(arena, json_object_get(coverage, "lines")),
            ".\n\n");
    if (changed)
        say(document, "**Changed lines reached: ",
            json_count(changed, "total") ? share_text(arena, changed)
                                         : "no target compiles a changed line that can run",
            ".**\n\n");
    for (size_t i = 0; i < gaps.count && i < LISTED_GAPS; i++)
        say(document, i ? ", " : "Not reached: ", gap_text(arena, gaps.items[i]),
            i + 1 == gaps.count    ? ".\n\n"
            : i + 1 == LISTED_GAPS ? ", and more.\n\n"
                                   : "");
    JSON_EACH(file, json_object_get(changed, "unmeasured"))
        if (file_index < LISTED_GAPS)
            say(document,
                file_index ? ", " : "Changed, but in no measured build: ", json_string_value(file),
                "");
    say(document, json_array_size(json_object_get(changed, "unmeasured")) ? ".\n\n" : "", "", "");
    commit(document);
}

void markdown_write_within(struct buffer *out, const json_t *receipt, size_t most) {
    struct document document = {.out = out, .most = most};
    const json_t *item;
    say(&document, "## Fuzzing: ", json_text(receipt, "verdict"), "\n\n");
    say(&document, "**Why:** ", json_text(receipt, "reason"), "\n\n");
    if (*json_text(receipt, "fix"))
        say(&document, "**Fix:** ", json_text(receipt, "fix"), "\n\n");
    commit(&document);
    say(&document, "**Evidence:** ", json_text(receipt, "evidence"), "\n\n");
    say(&document, "**Claim:** ", json_text(receipt, "claim"), "\n\n");
    commit(&document);
    put_changed(&document, json_object_get(receipt, "coverage"));
    for (int failing = 1; failing >= 0; failing--)
        JSON_EACH(item, json_object_get(receipt, "findings"))
            if (finding_fails(item) == failing)
                put_finding(&document, item);
    put_targets(&document, json_object_get(receipt, "targets"));
    JSON_EACH(item, json_object_get(receipt, "targets"))
        put_grids(&document, json_text(item, "name"), grids_of_target(&document.arena, item));
    put_grids(&document, "the audit", grids_of_audit(&document.arena, receipt));
    JSON_EACH(item, json_object_get(receipt, "warnings")) {
        say(&document, "- Warning: ", json_string_value(item), "\n");
        commit(&document);
    }
    if (document.left_out)
        buffer_printf(out, "\n%zu more part%s did not fit here; `fuzzgate report` has all.\n",
                      document.left_out, plural(document.left_out));
    buffer_release(&document.part);
    arena_release(&document.arena);
}

void markdown_write(struct buffer *out, const json_t *receipt) {
    markdown_write_within(out, receipt, SIZE_MAX);
}
