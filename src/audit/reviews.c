#include "audit/reviews.h"

#include "audit/reports.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>

enum { MAX_REPORTS = 16, TEXT_BYTES = 1000 };

void reviews_load(struct audit *audit) {
    audit->reports = (struct audit_reports){0};
    audit_note(audit, reports_load(&audit->arena, audit->gate->finding_store.store, &audit->reports,
                                   &audit->error));
}

static void save(struct audit *audit, struct audit_report *report) {
    audit_note(audit,
               report_save(&audit->arena, audit->gate->finding_store.store, report, &audit->error));
    audit->next_ranking = 0;
}

static const char *fault_of(struct audit *audit, const struct audit_report *report,
                            struct bytes text) {
    uint64_t lines = 0;
    if (!text.data)
        return "the project has no such file";
    for (struct bytes line; bytes_next_line(&text, &line);)
        lines++;
    if (!report->line || report->line > lines)
        return "the file has no such line";
    if (!bytes_trim(bytes_of(report->text)).size)
        return "it has no text";
    return report_repeats(audit->reports, report);
}

void reviews_take_reports(struct audit *audit, const struct card *card,
                          struct audit_reports proposed) {
    struct arena *arena = &audit->arena;
    for (size_t i = 0; i < proposed.count && i <= MAX_REPORTS; i++) {
        SCOPED(arena) scratch = {0};
        struct audit_report report = proposed.items[i];
        report.file =
            path_relative(audit->gate->project->root, path_absolute(&scratch, report.file));
        struct bytes text =
            map_has(&audit->files, report.file)
                ? bytes_without_bom(file_contents(&scratch, report.file, SOURCE_MAX_BYTES))
                : (struct bytes){0};
        const char *place = arena_printf(&scratch, "%.200s:%" PRIu64, report.file, report.line);
        const char *fault =
            i < MAX_REPORTS ? fault_of(audit, &report, text) : "a reply may have 16 reports";
        if (fault) {
            audit_reject(audit, card, PROPOSAL_REPORT, place, fault);
            continue;
        }
        report_anchor(arena, &report, text);
        const char *key = arena_printf(&scratch, "%s %s", place, report.anchor.code);
        report.id = arena_printf(arena, "%.*s", ID_DIGITS, digest_sha256(bytes_of(key)).hex);
        report.state = REPORT_UNREVIEWED;
        report.target = arena_text(arena, card->target);
        report.file = arena_text(arena, report.file);
        report.text = arena_printf(arena, "%.*s", TEXT_BYTES, report.text);
        save(audit, &report);
        *LIST_PUSH(arena, &audit->reports) = report;
    }
}

void reviews_take_review(struct audit *audit, const struct card *card,
                         struct report_review review) {
    FOR_EACH(report, audit->reports) {
        if (strcmp(report->id, card->id) != 0 || report->state != REPORT_UNREVIEWED)
            continue;
        report->state = review.holds ? REPORT_OPEN : REPORT_REJECTED;
        report->review = arena_printf(&audit->arena, "%.*s", TEXT_BYTES, review.reason);
        report->reason = report->state == REPORT_REJECTED ? "its review refuted it" : NULL;
        save(audit, report);
    }
}

struct audit_reports reviews_conclude(struct audit *audit, struct findings findings) {
    struct audit_reports shown = {0};
    reviews_load(audit);
    FOR_EACH(report, audit->reports) {
        FOR_EACH(finding, findings)
            if (report_is_confirmed_by(report, *finding)) {
                report->state = REPORT_CONFIRMED;
                report->finding = arena_text(&audit->arena, (*finding)->crash.id);
                save(audit, report);
            }
        if (report->state != REPORT_REJECTED && report->state != REPORT_STALE &&
            subject_of(audit, report->target))
            *LIST_PUSH(&audit->arena, &shown) = *report;
    }
    return shown;
}
