/* Markdown, for a check's summary or a comment. No line starts with text from the receipt. */
#include "report/markdown.h"

#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/grid.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LISTED_GAPS = 40, NOTICE_BYTES = 200, FIELD_MAX_BYTES = 6000 };

/* Parts are added whole, or not at all. */
struct document {
    struct arena *arena;
    struct buffer out, part;
    size_t most, left_out;
};

static void commit(struct document *document) {
    if (document->out.size + document->part.size + NOTICE_BYTES <= document->most)
        buffer_add(&document->out, buffer_view(&document->part));
    else
        document->left_out++;
    buffer_truncate(&document->part, 0);
}

static void escape_field(struct buffer *out, const char *text) {
    char *start = strndup(text, FIELD_MAX_BYTES);
    escape_markdown(out, start);
    free(start);
}

#define SAY(document, markup, ...)                                                                 \
    buffer_fill(&(document)->part, escape_field, markup, TEXTS(__VA_ARGS__))

/* Each line has a bar before it, so that none is a command to a forge or a runner. */
static void quote(struct document *document, const char *text) {
    struct bytes rest = bytes_trim(
                     bytes_of(arena_printf(document->arena, "%.*s", FIELD_MAX_BYTES, text))),
                 line;
    if (!rest.size)
        return;
    buffer_add_text(&document->part, "<pre>");
    while (bytes_next_line(&rest, &line)) {
        buffer_add_text(&document->part, "\n│ ");
        escape_markup(&document->part, arena_copy(document->arena, line), false);
    }
    buffer_add_text(&document->part, "\n</pre>\n\n");
}

static void put_finding(struct document *document, const struct finding *finding) {
    struct arena *arena = document->arena;
    struct source_excerpt source = finding->details.source;
    uint64_t faulty = finding->details.frames.count ? finding->details.frames.items->line : 0;
    struct strings lines = {0};
    SAY(document, "### {} in {}\n\n", finding_title(arena, finding), finding->target);
    if (finding->base == BASE_SAME)
        buffer_add_text(&document->part, "The base has it too.\n\n");
    quote(document, finding_plain_text(arena, finding));
    for (size_t i = 0; i < source.lines.count; i++) {
        uint64_t number = source.first_line + i;
        STRINGS_PRINTF(arena, &lines, "%c%5" PRIu64 "  %s", number == faulty ? '>' : '.', number,
                       source.lines.items[i]);
    }
    quote(document, strings_join(arena, lines, "\n"));
    quote(document, or_empty(finding->details.input_debug));
    commit(document);
}

static void put_targets(struct document *document, const struct receipt *receipt) {
    buffer_add_text(&document->part, "| target | verdict | engine | executions | edges | why |\n"
                                     "|---|---|---|--:|--:|---|\n");
    FOR_EACH(target, receipt->targets) {
        struct strings remarks = proof_remarks(document->arena, target);
        SAY(document, "| {} | {} | {} | {} | {} | {}", target->result.name,
            verdict_names[target->verdict.name], target->tools.engine,
            target->executions ? label_count(target->executions).text : "",
            target->has_edges ? count_text(document->arena, target->edges) : "",
            target->verdict.why.reason);
        if (target->verdict.why.fix)
            SAY(document, "<br>Fix: {}", target->verdict.why.fix);
        FOR_EACH(remark, remarks)
            SAY(document, "<br>{}", *remark);
        FOR_EACH(note, target->notes)
            SAY(document, "<br>Note: {}", *note);
        buffer_add_text(&document->part, " |\n");
        commit(document);
    }
    buffer_add_text(&document->out, "\n");
    FOR_EACH(target, receipt->targets)
        if (target->verdict.why.output) {
            SAY(document, "Output of {}:\n\n", target->result.name);
            quote(document, target->verdict.why.output);
            commit(document);
        }
}

static void put_grids(struct document *document, const char *name, struct grids grids) {
    if (grids.count)
        SAY(document, "Figures of {}:\n\n", name);
    FOR_EACH(grid, grids) {
        FOR_EACH(row, *grid) {
            FOR_EACH(cell, *row)
                SAY(document, "| {} ", *cell);
            for (size_t c = 0; row == grid->items && c < row->count; c++)
                buffer_printf(&document->part, "%s|--%c", c ? "" : "|\n",
                              grid->numbers >> c & 1 ? ':' : '-');
            buffer_add_text(&document->part, "|\n");
        }
        buffer_add_text(&document->part, "\n");
        commit(document);
    }
}

static void put_changed(struct document *document, const struct coverage_summary *coverage) {
    struct arena *arena = document->arena;
    const struct changed_coverage *changed = coverage->changed;
    struct strings unmeasured = changed ? changed->unmeasured : (struct strings){0};
    struct gaps gaps = unreached_gaps(arena, coverage);
    if (coverage->totals.lines.total)
        SAY(document, "Lines reached: {}.\n\n", share_text(arena, coverage->totals.lines));
    if (changed)
        SAY(document, "**Changed lines reached: {}.**\n\n",
            changed->lines.total ? share_text(arena, changed->lines)
                                 : "no target compiles a changed line that can run");
    for (size_t i = 0; i < gaps.count && i < LISTED_GAPS; i++)
        SAY(document, i ? ", {}" : "Not reached: {}", gap_text(arena, gaps.items[i]));
    if (gaps.count)
        buffer_add_text(&document->part, gaps.count > LISTED_GAPS ? ", and more.\n\n" : ".\n\n");
    for (size_t i = 0; i < unmeasured.count && i < LISTED_GAPS; i++)
        SAY(document, i ? ", {}" : "Changed, but in no measured build: {}", unmeasured.items[i]);
    buffer_add_text(&document->part, unmeasured.count ? ".\n\n" : "");
    commit(document);
}

/* Where room is limited, a long list must leave some for the verdict and the findings. */
static void put_weakenings(struct document *document, struct strings weakenings) {
    size_t listed = 0;
    if (!weakenings.count)
        return;
    SAY(document, "**{}:**\n\n", WEAKENINGS_HEADING);
    while (listed < weakenings.count && document->part.size < document->most / 4)
        SAY(document, "- {}\n", weakenings.items[listed++]);
    if (listed < weakenings.count)
        buffer_printf(&document->part, "- and %zu more, which `fuzzgate report` lists\n",
                      weakenings.count - listed);
    buffer_add_text(&document->part, "\n");
    commit(document);
}

const char *markdown_within(struct arena *arena, const struct receipt *receipt, size_t most) {
    struct document document = {arena, .most = most};
    struct strings warnings = other_warnings(arena, receipt);
    SAY(&document, "## Fuzzing: {}\n\n", verdict_names[receipt->verdict.name]);
    put_weakenings(&document, receipt->weakenings);
    SAY(&document, "**Why:** {}\n\n", receipt->verdict.why.reason);
    if (receipt->verdict.why.fix)
        SAY(&document, "**Fix:** {}\n\n", receipt->verdict.why.fix);
    commit(&document);
    SAY(&document, "**Evidence:** {}\n\n**Claim:** {}\n\n", receipt->evidence, receipt->claim);
    commit(&document);
    if (receipt->coverage)
        put_changed(&document, receipt->coverage);
    struct findings findings = failing_first(arena, receipt);
    FOR_EACH(finding, findings)
        put_finding(&document, *finding);
    put_targets(&document, receipt);
    FOR_EACH(target, receipt->targets)
        put_grids(&document, target->result.name, grids_of_target(arena, target));
    put_grids(&document, "the audit", grids_of_audit(arena, receipt));
    for (size_t i = 0; i < warnings.count; i++) {
        SAY(&document, "- Warning: {}\n", warnings.items[i]);
        commit(&document);
    }
    if (document.left_out)
        buffer_printf(&document.out,
                      "\n%zu more part%s did not fit here; `fuzzgate report` has all.\n",
                      document.left_out, plural(document.left_out));
    buffer_release(&document.part);
    return arena_keep(arena, &document.out).data;
}

static void write_markdown(struct page *page, const struct report *report) {
    buffer_add_text(&page->text, markdown_within(&page->arena, report->receipt, SIZE_MAX));
}

const struct report_format markdown_format = {"markdown", write_markdown};
