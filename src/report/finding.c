#include "report/finding.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/sources.h"
#include "corpus/sequence.h"
#include "report/grid.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    DUMP_BYTES = 512,
    DUMP_ROW_BYTES = 16,
    DUMPED_INPUTS = 4,
    CONTEXT_LINES = 3,
    SOURCE_LINE_BYTES = 160,
    BRIEF_CALLERS = 3,
    BRIEF_VALUE_LINES = 12
};

static const char *const advice[][2] = {
    {"memory", "Find where the index, length or lifetime comes from, and check it there and not "
               "only at the faulty line. "
               "Treat it as a security defect until you know otherwise."},
    {"undefined", "The compiler may assume that this never happens. Check the range before the "
                  "operation, or use an "
                  "unsigned or wider type."},
    {"abort", "If outside input can reach this, return an error instead. If the harness broke a "
              "precondition, mend the "
              "harness or reject the finding."},
    {"check", "The harness, its model or its property test found a wrong answer. The log has its "
              "own words."},
    {"divergence", "Decide by the specification which side is right, and mend the other. If both "
                   "may answer so, accept the finding, or mask the field in the model."},
    {"race", "Guard both accesses with the same lock, or make the variable atomic."},
    {"leak", "The stack shows where the block was allocated. Look for an early return or error "
             "path that does not free it."},
    {"hang", "Look for a loop that makes no progress on this input, or for work that grows much "
             "faster than its size."},
    {"oom", "Bound sizes and counts that come from the input. If it takes many inputs, look for a "
            "cache or list that is never emptied."},
    {"slow",
     "Profile the target on this input, and look for work that grows faster than its size."},
};

const char *finding_advice(const char *class) {
    for (size_t i = 0; i < LENGTH(advice); i++)
        if (strcmp(class, advice[i][0]) == 0)
            return advice[i][1];
    return "Run its input with `fuzzgate probe` to see what it does today.";
}

void finding_headline(struct page *page, const json_t *finding) {
    const char *status = json_text(finding, "status");
    page_put(page, style_of(status), "%s", status);
    page_put(page, STYLE_PLAIN, " %s finding %s: ", json_text(finding, "class"),
             json_text(finding, "id"));
    page_line(page, STYLE_STRONG, "%s", json_text(finding, "summary"));
}

static void put_source(struct page *page, const json_t *frame, uint64_t reach) {
    struct buffer source = {0};
    struct error ignored;
    struct stat status;
    struct bytes rest = {0}, line;
    uint64_t wanted = json_count(frame, "line");
    const char *file = json_text(frame, "file");
    if (wanted && stat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        file_read(file, SOURCE_MAX_BYTES, &source, &ignored))
        rest = bytes_without_bom(buffer_view(&source));
    for (char *at = source.data; at && (at = strchr(at, '\t'));)
        *at = ' ';
    for (uint64_t number = 1; number <= wanted + reach && bytes_next_line(&rest, &line); number++) {
        if (number + reach < wanted)
            continue;
        line = reach ? line : bytes_trim(line);
        page_put(page, STYLE_FAINT, "  %s%5" PRIu64 " | ", reach && number == wanted ? ">" : " ",
                 number);
        page_line(page, number == wanted ? STYLE_STRONG : STYLE_PLAIN, "%.*s",
                  (int)(line.size < SOURCE_LINE_BYTES ? line.size : SOURCE_LINE_BYTES), line.data);
    }
    buffer_release(&source);
}

static void put_frame(struct page *page, const char *lead, const json_t *frame) {
    page_put(page, STYLE_PLAIN, "  %s%s", lead, json_text(frame, "function"));
    if (json_object_get(frame, "file"))
        page_line(page, STYLE_FAINT, " %s:%" PRIu64, json_text(frame, "file"),
                  json_count(frame, "line"));
    else if (json_object_get(frame, "module"))
        page_line(page, STYLE_FAINT, " (%s)", json_text(frame, "module"));
    else
        page_end_line(page);
}

static void put_field(struct page *page, const char *name) {
    page_put(page, STYLE_FAINT, "  %-10s ", name);
}

static void put_text_field(struct page *page, const char *name, const char *text) {
    if (*text) {
        put_field(page, name);
        page_line(page, STYLE_PLAIN, "%s", text);
    }
}

static void put_decision(struct page *page, const json_t *finding) {
    if (json_text_is(finding, "base", "same"))
        put_text_field(page, "base", "its input gives the same signature there");
    if (!json_object_get(finding, "decision"))
        return;
    put_field(page, json_text(finding, "decision"));
    page_put(page, STYLE_PLAIN, "%s", json_text(finding, "reason"));
    if (json_object_get(finding, "until"))
        page_put(page, STYLE_PLAIN, " (%s %s)",
                 json_object_get(finding, "expired") ? "expired on" : "until",
                 json_text(finding, "until"));
    page_end_line(page);
}

static void put_reproducer(struct page *page, const json_t *finding) {
    const json_t *sequence = json_object_get(finding, "sequence");
    uint64_t inputs = json_count(sequence, "inputs"), rounds = json_count(sequence, "rounds");
    if (!json_object_get(finding, "input")) {
        put_text_field(page, "log", json_text(finding, "log"));
        put_text_field(page, "reproduce", json_text(finding, "reproduce"));
        return;
    }
    put_field(page, "input");
    page_put(page, STYLE_PLAIN, "%s (", json_text(finding, "input"));
    if (sequence)
        page_put(page, STYLE_PLAIN, "needs earlier inputs: %" PRIu64 " in one process",
                 inputs * (rounds ? rounds : 1));
    else
        page_put(page, STYLE_PLAIN, "%s", label_size(json_count(finding, "input_bytes")).text);
    if (json_count(finding, "tries"))
        page_put(page, STYLE_PLAIN, ", reproduced %" PRIu64 " of %" PRIu64,
                 json_count(finding, "reproduced"), json_count(finding, "tries"));
    page_line(page, STYLE_PLAIN, ")");
    if (json_text_is(finding, "status", "flaky"))
        put_text_field(page, "log", json_text(finding, "log"));
    put_text_field(page, "reproduce", json_text(finding, "reproduce"));
}

static void put_comparison(struct page *page, const json_t *finding) {
    struct arena arena = {0};
    const json_t *step;
    JSON_EACH(step, json_object_get(finding, "trace"))
        page_line(page, STYLE_PLAIN, "  %s", json_string_value(step));
    grid_put(page, 2, grid_of_comparison(&arena, finding));
    arena_release(&arena);
}

void finding_brief(struct page *page, const json_t *finding) {
    const json_t *frames = json_object_get(finding, "frames"), *frame;
    finding_headline(page, finding);
    JSON_EACH(frame, frames) {
        if (frame_index > BRIEF_CALLERS)
            break;
        put_frame(page, frame_index ? "from " : "at ", frame);
        if (frame_index == 0)
            put_source(page, frame, 0);
    }
    put_comparison(page, finding);
    put_decision(page, finding);
    put_reproducer(page, finding);
    page_quote(page, bytes_of(json_text(finding, "input_debug")), BRIEF_VALUE_LINES);
}

void finding_dump(struct page *page, struct bytes input) {
    if (!input.size)
        page_line(page, STYLE_FAINT, "  (empty)");
    for (size_t row = 0; row < input.size && row < DUMP_BYTES; row += DUMP_ROW_BYTES) {
        char text[DUMP_ROW_BYTES + 1] = {0};
        page_put(page, STYLE_FAINT, "  %04zx ", row);
        for (size_t i = 0; i < DUMP_ROW_BYTES; i++) {
            unsigned char byte = row + i < input.size ? (unsigned char)input.data[row + i] : 0;
            if (row + i < input.size) {
                page_put(page, STYLE_PLAIN, " %02x", byte);
                text[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
            } else {
                page_put(page, STYLE_PLAIN, "   ");
            }
        }
        page_line(page, STYLE_PLAIN, "  |%s|", text);
    }
    if (input.size > DUMP_BYTES)
        page_line(page, STYLE_FAINT, "  ... and %zu more bytes", input.size - DUMP_BYTES);
}

static void put_input(struct page *page, struct bytes input) {
    struct arena arena = {0};
    struct sequence sequence = sequence_decode(&arena, input);
    for (size_t i = sequence.count > DUMPED_INPUTS ? sequence.count - DUMPED_INPUTS : 0;
         i < sequence.count; i++) {
        page_end_line(page);
        if (sequence_is_single(&sequence))
            page_line(page, STYLE_STRONG, "Input");
        else
            page_line(page, STYLE_STRONG, "Input %zu of %zu", i + 1, sequence.count);
        finding_dump(page, sequence.items[i]);
    }
    arena_release(&arena);
}

static void put_targets(struct page *page, const json_t *finding) {
    const json_t *name;
    JSON_EACH(name, json_object_get(finding, "targets"))
        page_put(page, STYLE_PLAIN, "%s%s", name_index ? ", " : "", json_string_value(name));
}

static void put_wrapped(struct page *page, const char *text) {
    enum { WIDTH = 78 };
    while (*text) {
        size_t size = strlen(text);
        for (size = size > WIDTH ? WIDTH : size; text[size] && text[size] != ' ';)
            size--;
        page_line(page, STYLE_PLAIN, "  %.*s", (int)size, text);
        text += size + (text[size] == ' ');
    }
}

void finding_whole(struct page *page, const json_t *finding, struct bytes input) {
    static const char *const fields[][2] = {{"original", "original"},  {"log", "log"},
                                            {"compiler", "compiler"},  {"build", "build"},
                                            {"commit", "commit"},      {"first seen", "first_seen"},
                                            {"signature", "signature"}};
    const json_t *top = json_array_get(json_object_get(finding, "frames"), 0), *stack, *frame;
    finding_headline(page, finding);
    put_field(page, "targets");
    put_targets(page, finding);
    page_end_line(page);
    put_decision(page, finding);
    put_reproducer(page, finding);
    for (size_t i = 0; i < LENGTH(fields); i++)
        put_text_field(page, fields[i][0], json_text(finding, fields[i][1]));
    if (json_object_get(top, "file")) {
        page_end_line(page);
        page_line(page, STYLE_STRONG, "%s:%" PRIu64, json_text(top, "file"),
                  json_count(top, "line"));
        put_source(page, top, CONTEXT_LINES);
    }
    JSON_EACH(stack, json_object_get(finding, "stacks")) {
        page_end_line(page);
        page_line(page, STYLE_STRONG, "Stack: %s", json_text(stack, "title"));
        JSON_EACH(frame, json_object_get(stack, "frames"))
            put_frame(page, "", frame);
    }
    if (json_object_get(finding, "input_debug")) {
        page_end_line(page);
        page_line(page, STYLE_STRONG, "Input, as the harness sees it");
        page_quote(page, bytes_of(json_text(finding, "input_debug")), SIZE_MAX);
    }
    if (json_object_get(finding, "comparison")) {
        page_end_line(page);
        page_line(page, STYLE_STRONG,
                  json_object_get(finding, "trace") ? "Trace, and the replies to its last step"
                                                    : "Answers");
        put_comparison(page, finding);
    }
    if (bytes_start(input, "go test fuzz")) {
        page_end_line(page);
        page_line(page, STYLE_STRONG, "Input");
        page_quote(page, input, BRIEF_VALUE_LINES);
    } else if (input.data && !json_object_get(finding, "trace")) {
        put_input(page, input);
    }
    page_end_line(page);
    page_line(page, STYLE_STRONG, "Advice");
    put_wrapped(page, finding_advice(json_text(finding, "class")));
}

void finding_table(struct page *page, const json_t *findings) {
    const json_t *finding;
    int width = column_width(findings, "status", 6);
    JSON_EACH(finding, findings) {
        page_put(page, STYLE_PLAIN, "%s  ", json_text(finding, "id"));
        page_put(page, style_of(json_text(finding, "status")), "%-*s", width,
                 json_text(finding, "status"));
        page_put(page, STYLE_PLAIN, "  %-9s  ", json_text(finding, "class"));
        put_targets(page, finding);
        page_line(page, STYLE_PLAIN, "%s%s", *json_text(finding, "summary") ? ": " : "",
                  json_text(finding, "summary"));
        put_decision(page, finding);
    }
}
