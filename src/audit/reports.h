/* The life of what a model writes about lines of the code. A report changes no verdict. */
#pragma once

#include "core/audit_result.h"
#include "core/finding.h"
#include "store/store.h"

/* The stored reports, each at the line where its code is now. One whose code has changed is stale,
 * unless it was rejected. */
MUST_USE bool reports_load(struct arena *arena, struct store store, struct audit_reports *reports,
                           struct error *error);
/* A rejection that another command has stored meanwhile stays, and `report` takes it over. */
MUST_USE bool report_save(struct arena *arena, struct store store, struct audit_report *report,
                          struct error *error);

/* Notes the code that the report is about. `text` is that of its file. */
void report_anchor(struct arena *arena, struct audit_report *report, struct bytes text);
/* Moves it to where that code is in `text`, or makes it stale. */
void report_follow(struct audit_report *report, struct bytes text);

/* Why a new report would only repeat one of these; NULL if it would not. */
const char *report_repeats(struct audit_reports reports, const struct audit_report *report);
/* Whether the finding shows what the report suspects. */
bool report_is_confirmed_by(const struct audit_report *report, const struct finding *finding);
