#include "report/finding.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "config/sources.h"
#include "corpus/sequence.h"
#include "report/facts.h"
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
    PLAIN_FRAMES = 12,
    BRIEF_VALUE_LINES = 12
};

static const char *const advice[] = {
    [CLASS_MEMORY] =
        "Find where the index, length or lifetime comes from, and check it there and not only at "
        "the faulty line. Treat it as a security defect until you know otherwise.",
    [CLASS_UNDEFINED] = "The compiler may assume that this never happens. Check the range before "
                        "the operation, or use an unsigned or wider type.",
    [CLASS_ABORT] = "If outside input can reach this, return an error instead. If the harness "
                    "broke a precondition, fix the harness or reject the finding.",
    [CLASS_CHECK] = "The harness, its model or its property test found a wrong answer. The log has "
                    "its own words.",
    [CLASS_DIVERGENCE] = "Decide by the specification which side is right, and fix the other. If "
                         "both may answer so, accept the finding, or mask the field in the model.",
    [CLASS_RACE] = "Guard both accesses with the same lock, or make the variable atomic.",
    [CLASS_LEAK] = "The stack shows where the block was allocated. Look for an early return or "
                   "error path that does not free it.",
    [CLASS_HANG] = "Look for a loop that makes no progress on this input, or for work that grows "
                   "much faster than its size.",
    [CLASS_OOM] = "Bound sizes and counts that come from the input. If it takes many inputs, look "
                  "for a cache or list that is never emptied.",
    [CLASS_SLOW] =
        "Profile the target on this input, and look for work that grows faster than its size.",
    [CLASS_UNKNOWN] = "Run its input with `fuzzgate probe` to see what it does today.",
};

const char *finding_advice(enum fault_class class) {
    return advice[class];
}

void finding_headline(struct page *page, const struct finding *finding) {
    page_put(page, style_of_status(finding->status), "%s", finding_status_names[finding->status]);
    page_put(page, STYLE_PLAIN, " %s finding %s: ", or_empty(class_names[finding->class]),
             finding->crash.id);
    page_line(page, STYLE_STRONG, "%s", or_empty(finding->summary));
}

static void put_source(struct page *page, const struct frame *frame, uint64_t reach) {
    struct stat status;
    struct bytes rest = {0}, line;
    uint64_t wanted = frame->line;
    if (wanted && stat(or_empty(frame->file), &status) == 0 && S_ISREG(status.st_mode))
        rest = bytes_without_bom(file_contents(&page->arena, frame->file, SOURCE_MAX_BYTES));
    for (char *at = (char *)rest.data; at && (at = strchr(at, '\t'));)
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
}

static void put_frame(struct page *page, const char *lead, const struct frame *frame) {
    page_put(page, STYLE_PLAIN, "  %s%s", lead, frame->function);
    if (frame->file)
        page_line(page, STYLE_FAINT, " %s:%" PRIu64, frame->file, (uint64_t)frame->line);
    else if (frame->module)
        page_line(page, STYLE_FAINT, " (%s)", frame->module);
    else
        page_end_line(page);
}

static void put_field(struct page *page, const char *name) {
    page_put(page, STYLE_FAINT, "  %-10s ", name);
}

static void put_text_field(struct page *page, const char *name, const char *text) {
    if (text && *text) {
        put_field(page, name);
        page_line(page, STYLE_PLAIN, "%s", text);
    }
}

static void put_heading(struct page *page, const char *heading) {
    page_end_line(page);
    page_line(page, STYLE_STRONG, "%s", heading);
}

static void put_decision(struct page *page, const struct finding *finding) {
    if (finding->base == BASE_SAME)
        put_text_field(page, "base", "its input shows the same defect there");
    if (!finding->view.decided)
        return;
    put_field(page, decision_names[finding->view.decision]);
    page_put(page, STYLE_PLAIN, "%s", or_empty(finding->view.reason));
    if (finding->view.until)
        page_put(page, STYLE_PLAIN, " (%s %s)", finding->view.expired ? "expired on" : "until",
                 finding->view.until);
    page_end_line(page);
    put_text_field(page, "but", finding->view.not_covered);
}

static void put_reproducer(struct page *page, const struct finding *finding) {
    struct sequence_size sequence = finding->details.sequence;
    if (finding->view.input) {
        put_field(page, "input");
        page_put(page, STYLE_PLAIN, "%s (", finding->view.input);
        if (sequence.inputs)
            page_put(page, STYLE_PLAIN, "needs earlier inputs: %" PRIu64 " in one process",
                     sequence.inputs * (sequence.rounds ? sequence.rounds : 1));
        else
            page_put(page, STYLE_PLAIN, "%s", label_size(finding->input_bytes).text);
        if (finding->tries)
            page_put(page, STYLE_PLAIN, ", reproduced %" PRIu64 " of %" PRIu64, finding->reproduced,
                     finding->tries);
        page_line(page, STYLE_PLAIN, ")");
    }
    if (!finding->view.input || finding->status == FINDING_FLAKY)
        put_text_field(page, "log", finding->view.log);
    put_text_field(page, "reach", finding_reach_text(&page->arena, finding));
    put_text_field(page, "reproduce", finding->view.reproduce);
}

static void put_comparison(struct page *page, const struct finding *finding) {
    FOR_EACH(step, finding->details.trace)
        page_line(page, STYLE_PLAIN, "  %s", *step);
    grid_put(page, 2, grid_of_comparison(&page->arena, finding));
}

const char *finding_reach_text(struct arena *arena, const struct finding *finding) {
    struct input_control control = finding->details.control;
    struct frames frames = finding->details.frames;
    struct strings calls = {0}, sentences = {0};
    if (!control.measured)
        return NULL;
    for (size_t i = frames.count; i-- > 0;)
        strings_add(arena, &calls, frames.items[i].function);
    if (calls.count)
        STRINGS_PRINTF(arena, &sentences, "A caller reaches it by %s.",
                       strings_join(arena, calls, " > "));
    if (control.needed)
        STRINGS_PRINTF(arena, &sentences, "Bytes %s of the input decide whether it happens.",
                       control.needed);
    if (control.steering)
        STRINGS_PRINTF(arena, &sentences, "Bytes %s change the address or the size of the access.",
                       control.steering);
    else
        strings_add(arena, &sentences,
                    control.needed ? "No other byte that was tried changes it."
                                   : "No byte that was tried changes it.");
    return strings_join(arena, sentences, " ");
}

const char *finding_plain_text(struct arena *arena, const struct finding *finding) {
    struct frames frames = finding->details.frames;
    SCOPED(page) page = {0};
    page_line(&page, STYLE_PLAIN, "%s", or_empty(finding->summary));
    for (size_t i = 0; i < frames.count && i < PLAIN_FRAMES; i++)
        page_line(&page, STYLE_PLAIN, "  %s %s %s", i ? "from" : "at", frames.items[i].function,
                  place_text(arena, frames.items[i].file, frames.items[i].line));
    put_comparison(&page, finding);
    if (finding->details.control.measured)
        page_line(&page, STYLE_PLAIN, "%s", finding_reach_text(arena, finding));
    if (finding->view.reproduce)
        page_line(&page, STYLE_PLAIN, "reproduce: %s", finding->view.reproduce);
    if (finding->input_base64)
        page_line(&page, STYLE_PLAIN, "input, as base64: %s", finding->input_base64);
    const char *text = arena_copy(arena, (struct bytes){page.text.data, page.text.size - 1});
    return text;
}

void finding_brief(struct page *page, const struct finding *finding) {
    struct frames frames = finding->details.frames;
    finding_headline(page, finding);
    for (size_t i = 0; i < frames.count && i <= BRIEF_CALLERS; i++) {
        put_frame(page, i ? "from " : "at ", &frames.items[i]);
        if (i == 0)
            put_source(page, frames.items, 0);
    }
    put_comparison(page, finding);
    put_decision(page, finding);
    put_reproducer(page, finding);
    page_quote(page, bytes_of(or_empty(finding->details.input_debug)), BRIEF_VALUE_LINES);
}

void finding_dump(struct page *page, struct bytes input) {
    if (!input.size)
        page_line(page, STYLE_FAINT, "  (empty)");
    for (size_t row = 0; row < input.size && row < DUMP_BYTES; row += DUMP_ROW_BYTES) {
        char text[DUMP_ROW_BYTES + 1] = {0};
        page_put(page, STYLE_FAINT, "  %04zx ", row);
        for (size_t i = 0; i < DUMP_ROW_BYTES && row + i < input.size; i++) {
            unsigned char byte = (unsigned char)input.data[row + i];
            page_put(page, STYLE_PLAIN, " %02x", byte);
            text[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
        }
        page_line(page, STYLE_PLAIN, "%*s  |%s|", 3 * (DUMP_ROW_BYTES - (int)strlen(text)), "",
                  text);
    }
    if (input.size > DUMP_BYTES)
        page_line(page, STYLE_FAINT, "  ... and %zu more bytes", input.size - DUMP_BYTES);
}

static void put_input(struct page *page, struct bytes input) {
    struct sequence sequence = sequence_decode(&page->arena, input);
    for (size_t i = sequence.count > DUMPED_INPUTS ? sequence.count - DUMPED_INPUTS : 0;
         i < sequence.count; i++) {
        put_heading(page,
                    sequence_is_single(&sequence)
                        ? "Input"
                        : arena_printf(&page->arena, "Input %zu of %zu", i + 1, sequence.count));
        finding_dump(page, sequence.items[i]);
    }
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

void finding_whole(struct page *page, const struct finding *finding, struct bytes input,
                   bool input_is_text) {
    const char *const fields[][2] = {{"original", finding->view.original},
                                     {"log", finding->view.log},
                                     {"compiler", finding->checks.compiler},
                                     {"build", finding->build},
                                     {"commit", finding->commit},
                                     {"first seen", finding->first_seen},
                                     {"signature", finding->signature}};
    const struct frame *top = finding->details.frames.items;
    finding_headline(page, finding);
    put_field(page, "targets");
    page_line(page, STYLE_PLAIN, "%s", strings_join(&page->arena, finding->targets, ", "));
    put_decision(page, finding);
    put_reproducer(page, finding);
    for (size_t i = 0; i < LENGTH(fields); i++)
        put_text_field(page, fields[i][0], fields[i][1]);
    for (size_t i = 0; i < finding->callers.count; i++)
        put_text_field(page, i ? "" : "callers", finding->callers.items[i]);
    if (top && top->file) {
        put_heading(page, place_text(&page->arena, top->file, top->line));
        put_source(page, top, CONTEXT_LINES);
    }
    FOR_EACH(stack, finding->details.stacks) {
        put_heading(page, arena_printf(&page->arena, "Stack: %s", or_empty(stack->title)));
        FOR_EACH(frame, stack->frames)
            put_frame(page, "", frame);
    }
    if (finding->details.input_debug) {
        put_heading(page, "Input, as the harness sees it");
        page_quote(page, bytes_of(finding->details.input_debug), SIZE_MAX);
    }
    if (finding->details.has_comparison) {
        put_heading(page, finding->details.has_trace ? "Trace, and the replies to its last step"
                                                     : "Answers");
        put_comparison(page, finding);
    }
    if (input.data && input_is_text) {
        put_heading(page, "Input");
        page_quote(page, input, BRIEF_VALUE_LINES);
    } else if (input.data && !finding->details.has_trace) {
        put_input(page, input);
    }
    put_heading(page, "Advice");
    put_wrapped(page, finding_advice(finding->class));
}

void report_whole(struct page *page, const struct audit_report *report) {
    const char *const fields[][2] = {{"target", report->target},
                                     {"finding", report->finding},
                                     {"review", report->review},
                                     {"rejected", report->reason}};
    page_put(page, STYLE_PLAIN,
             "%s report %s (unverified, model-labelled): ", report_state_names[report->state],
             report->id);
    page_line(page, STYLE_STRONG, "%s", report->text);
    for (size_t i = 0; i < LENGTH(fields); i++)
        put_text_field(page, fields[i][0], fields[i][1]);
    put_heading(page, place_text(&page->arena, report->file, report->line));
    if (report->is_gone)
        page_line(page, STYLE_FAINT, "  The file no longer has that line.");
    else
        put_source(page, &(struct frame){.file = report->file, .line = (unsigned)report->line},
                   CONTEXT_LINES);
}

void finding_table(struct page *page, struct findings findings) {
    int width = (int)strlen("status");
    FOR_EACH(one, findings)
        width = widen(width, finding_status_names[(*one)->status]);
    FOR_EACH(one, findings) {
        const struct finding *finding = *one;
        page_put(page, STYLE_PLAIN, "%s  ", finding->crash.id);
        page_put(page, style_of_status(finding->status), "%-*s", width,
                 finding_status_names[finding->status]);
        page_put(page, STYLE_PLAIN, "  %-9s  ", or_empty(class_names[finding->class]));
        page_line(page, STYLE_PLAIN, "%s%s%s", strings_join(&page->arena, finding->targets, ", "),
                  finding->summary ? ": " : "", or_empty(finding->summary));
        put_decision(page, finding);
    }
}
