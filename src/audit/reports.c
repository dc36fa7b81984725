/* What a model writes about the code. It is kept apart, and changes no verdict. */
#include "audit/audit.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "triage/signature.h"

#include <inttypes.h>

enum { MAX_REPORTS = 16, TEXT_BYTES = 1000, NEAR_LINES = 2, NEAR_FRAMES = 3 };

void reports_load(struct audit *audit) {
    struct error error;
    json_t *stored, *report;
    ledger_note(&audit->gate->ledger,
                store_get(audit->gate->ledger.store, SHELF_REPORTS, "", &stored, &error), &error);
    JSON_EACH(report, stored)
        if (subject_of(audit, report))
            json_array_append(audit->reports, report);
    json_decref(stored);
}

static void save(struct audit *audit, const json_t *report) {
    struct error error;
    ledger_note(&audit->gate->ledger,
                store_put(audit->gate->ledger.store, SHELF_REPORTS, report, &error), &error);
}

static const char *fault_of(struct audit *audit, struct arena *arena, const char *file,
                            const json_t *report) {
    struct bytes rest = json_object_get(audit->files, file)
                            ? file_contents(arena, file, SOURCE_MAX_BYTES)
                            : (struct bytes){0},
                 line;
    uint64_t lines = 0;
    const json_t *other;
    if (!rest.data)
        return "the project has no such file";
    while (bytes_next_line(&rest, &line))
        lines++;
    if (!json_count(report, "line") || json_count(report, "line") > lines)
        return "the file has no such line";
    JSON_EACH(other, audit->reports)
        if (json_text_is(other, "file", file) &&
            json_count(other, "line") == json_count(report, "line"))
            return "that line has a report already";
    return bytes_trim(bytes_of(json_text(report, "text"))).size ? NULL : "it has no text";
}

void reports_take(struct audit *audit, const json_t *card, const json_t *reports) {
    struct arena arena = {0};
    const json_t *item;
    JSON_EACH(item, reports) {
        const char *file = path_relative(audit->gate->project->root,
                                         path_absolute(&arena, json_text(item, "file")));
        const char *place = arena_printf(&arena, "%.200s:%" PRIu64, file, json_count(item, "line"));
        const char *fault = item_index < MAX_REPORTS ? fault_of(audit, &arena, file, item)
                                                     : "a reply may have 16 reports";
        if (fault) {
            audit_reject(audit, card, "report", place, fault);
        } else {
            json_t *report =
                json_pack("{s:s%, s:s, s:b, s:s}", "id", digest_sha256(bytes_of(place)).hex,
                          (size_t)ID_DIGITS, "status", "unverified", "verified", false, "label",
                          "model-labelled");
            json_put_text(report, "target", json_text(card, "target"));
            json_put_text(report, "file", file);
            json_put_count(report, "line", json_count(item, "line"));
            json_put_text(report, "text",
                          arena_printf(&arena, "%.*s", TEXT_BYTES, json_text(item, "text")));
            save(audit, report);
            json_array_append_new(audit->reports, report);
        }
        if (item_index == MAX_REPORTS)
            break;
    }
    arena_release(&arena);
}

static bool is_near(const json_t *report, const json_t *finding) {
    const json_t *frame;
    JSON_EACH(frame, json_object_get(finding, "frames"))
        if (frame_index < NEAR_FRAMES && json_text_is(frame, "file", json_text(report, "file")) &&
            json_count(frame, "line") + NEAR_LINES >= json_count(report, "line") &&
            json_count(frame, "line") <= json_count(report, "line") + NEAR_LINES)
            return true;
    return false;
}

void reports_link(struct audit *audit, const json_t *findings) {
    json_t *report, *finding;
    JSON_EACH(report, audit->reports)
        JSON_EACH(finding, findings)
            if (!json_object_get(report, "finding") && json_count(finding, "reproduced") &&
                is_near(report, finding)) {
                json_put_text(report, "finding", json_text(finding, "id"));
                save(audit, report);
            }
}
