#include "audit/reports.h"

#include "audit/outline.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"

enum { NEAR_LINES = 2, NEAR_FRAMES = 3, CODE_DIGITS = 16 };

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

/* The digest leaves out the layout, so that reformatting makes no report stale. */
static struct report_anchor anchor_at(struct arena *arena, const struct outline *outline,
                                      struct bytes text, uint64_t wanted) {
    const struct definition *holder = outline_holder(outline, wanted);
    uint64_t first = holder ? holder->first : wanted, last = holder ? holder->last : wanted;
    struct report_anchor anchor = {holder ? arena_text(arena, holder->name) : NULL};
    SCOPED(buffer) code = {0};
    struct bytes line;
    for (uint64_t number = 1; number <= last && bytes_next_line(&text, &line); number++) {
        if (number >= first)
            buffer_add_text(&code, strings_join(arena, bytes_split(arena, line, " \t"), ""));
        if (number == wanted)
            anchor.line =
                arena_printf(arena, "%.*s", CODE_DIGITS, digest_sha1(bytes_trim(line)).hex);
    }
    anchor.code = arena_printf(arena, "%.*s", CODE_DIGITS, digest_sha1(buffer_view(&code)).hex);
    return anchor;
}

void report_anchor(struct arena *arena, struct audit_report *report, struct bytes text) {
    SCOPED(arena) scratch = {0};
    struct outline outline = outline_read(&scratch, text);
    report->anchor = anchor_at(arena, &outline, text, report->line);
}

void report_follow(struct audit_report *report, struct bytes text) {
    SCOPED(arena) arena = {0};
    struct outline outline = outline_read(&arena, text);
    struct bytes rest = text, line;
    uint64_t nearest = 0;
    for (uint64_t number = 1; bytes_next_line(&rest, &line); number++) {
        if (!text_starts(digest_sha1(bytes_trim(line)).hex, report->anchor.line) ||
            (nearest && distance(number, report->line) >= distance(nearest, report->line)))
            continue;
        const struct definition *holder = outline_holder(&outline, number);
        if (text_equal(holder ? holder->name : NULL, report->anchor.function))
            nearest = number;
    }
    report->line = nearest ? nearest : report->line;
    report->is_gone = !nearest;
    if (report->state != REPORT_REJECTED &&
        (!nearest ||
         !text_equal(anchor_at(&arena, &outline, text, nearest).code, report->anchor.code)))
        report->state = REPORT_STALE;
}

bool reports_load(struct arena *arena, struct store store, struct audit_reports *reports,
                  struct error *error) {
    json_auto_t *stored = NULL;
    const json_t *object;
    bool ok = store_get(store, COLLECTION_REPORTS, "", &stored, error);
    JSON_EACH(object, stored) {
        SCOPED(arena) scratch = {0};
        struct audit_report *report = LIST_PUSH(arena, reports);
        fields_read(arena, object, audit_report_fields, report);
        if (report->state == REPORT_OPEN && report->finding)
            report->state = REPORT_CONFIRMED;
        if (report->anchor.line)
            report_follow(
                report, bytes_without_bom(file_contents(&scratch, report->file, SOURCE_MAX_BYTES)));
    }
    return ok;
}

bool report_save(struct arena *arena, struct store store, struct audit_report *report,
                 struct error *error) {
    json_auto_t *before = document_read(store.state, COLLECTION_REPORTS, report->id);
    struct audit_report stored;
    fields_read(arena, before, audit_report_fields, &stored);
    if (stored.state == REPORT_REJECTED && report->state != REPORT_REJECTED) {
        *report = stored;
        return true;
    }
    json_auto_t *object = fields_write(json_object(), audit_report_fields, report);
    return store_put(store, COLLECTION_REPORTS, object, error);
}

const char *report_repeats(struct audit_reports reports, const struct audit_report *report) {
    FOR_EACH(old, reports) {
        if (strcmp(old->file, report->file) != 0 || old->is_gone || old->state == REPORT_STALE)
            continue;
        if (old->state == REPORT_REJECTED && distance(old->line, report->line) <= NEAR_LINES)
            return "a report at that place was rejected";
        if (old->line == report->line)
            return "that line has a report already";
    }
    return NULL;
}

bool report_is_confirmed_by(const struct audit_report *report, const struct finding *finding) {
    if (!finding->reproduced ||
        (report->state != REPORT_OPEN && report->state != REPORT_UNREVIEWED))
        return false;
    FOR_EACH(frame, finding->details.frames)
        if (frame - finding->details.frames.items < NEAR_FRAMES &&
            text_equal(report->file, frame->file) &&
            distance(frame->line, report->line) <= NEAR_LINES)
            return true;
    return false;
}
